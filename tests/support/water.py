"""A small reef, clear and under modelled water."""

from functools import cache

from seaglass.media.photo import write_picture
from seaglass.simulation.reef import reef_scene
from seaglass.simulation.water import Water, submerge

_scene = cache(lambda seed: reef_scene(192, 128, seed))


def clear_reef(seed=0):
    return _scene(seed)[0].copy()


def murky_reef(seed=0, jerlov="II", depth_m=5.0):
    return submerge(*_scene(seed), Water(jerlov, depth_m))


def write_pairs(folder, count=4, reference=clear_reef):
    for seed in range(count):
        write_picture(folder / "raw" / f"{seed}.png", murky_reef(seed))
        write_picture(folder / "reference" / f"{seed}.png", reference(seed))
    return folder
