"""Finds, saves and loads the one correction of a set."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from seaglass.core.errors import FileError, UsageError
from seaglass.core.files import StrPath, as_paths, write_whole
from seaglass.core.limits import MAX_CORRECTION_BYTES, read_limited
from seaglass.core.progress import Progress, silent
from seaglass.enhancement.enhancer import EnhanceOptions, Enhancer
from seaglass.enhancement.light_cone import LEAST_FRAMES, cone_gain, evenly_lit
from seaglass.enhancement.shared import LightCone, SharedCorrection, has_aspect
from seaglass.enhancement.shared_fit import fit_set_matrix, typical, typical_colours
from seaglass.jobs.enhance_plan import Plan, list_inputs
from seaglass.jobs.set_anchor import Anchor, anchored
from seaglass.jobs.set_samples import Sample, sample_set


@dataclass(frozen=True)
class SetOptions:
    remove_light_cone: bool = False
    anchor: Anchor | None = None
    save_to: StrPath | None = None


def fit_set(
    inputs: StrPath | Sequence[StrPath],
    options: EnhanceOptions | None = None,
    *,
    remove_light_cone: bool = False,
    anchor: Anchor | None = None,
    progress: Progress = silent,
) -> SharedCorrection:
    """One correction for these photos, videos and folders, with `options.strength` built in."""
    plan = list_inputs(as_paths(inputs), Path(os.devnull))
    if plan.refused:
        raise plan.refused[0]
    wanted = SetOptions(remove_light_cone, anchor)
    found = correction_for(plan, options or EnhanceOptions(), wanted, False, None, progress)
    if found is None:
        raise FileError(as_paths(inputs)[0], "holds no photo or video that can be read.")
    return found


def correction_for(
    plan: Plan,
    options: EnhanceOptions,
    wanted: SetOptions,
    overwrite: bool,
    jobs: int | None,
    progress: Progress,
) -> SharedCorrection | None:
    """Fit one, or go on from that in `options`. None if not one file can be read."""
    if options.correction:
        if wanted.remove_light_cone:
            raise UsageError("a saved correction brings its own light cone, or none.")
        found = options.correction.scaled(options.strength)
    elif samples := sample_set(plan, jobs, progress):
        found = _fit(samples, options, wanted.remove_light_cone)
    else:
        return None
    if wanted.anchor:
        found = anchored(found, wanted.anchor)
    # What is applied today must equal what is loaded next season.
    found = SharedCorrection.from_json(found.to_json())
    if wanted.save_to:
        save_correction(found, wanted.save_to, overwrite=overwrite)
    return found


def save_correction(shared: SharedCorrection, path: StrPath, *, overwrite: bool = False) -> None:
    """Write JSON. A file that holds the same already is left as it is."""
    path, content = Path(path), shared.to_json().encode()
    if path.suffix.lower() != ".json":
        raise UsageError(f"{path}: a correction's name must end in .json.")
    if not (
        path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content
    ):
        write_whole(path, content, overwrite=overwrite)


def load_correction(path: StrPath) -> SharedCorrection:
    try:
        return SharedCorrection.from_json(read_limited(Path(path), MAX_CORRECTION_BYTES))
    except ValueError as error:
        raise FileError(path, str(error)) from error


def _fit(samples: list[Sample], options: EnhanceOptions, remove_cone: bool) -> SharedCorrection:
    usual = [samples[index] for index in typical([sample.rgb for sample in samples])]
    cone = _measure_cone(usual) if remove_cone else None
    pictures = [evenly_lit(s.rgb, cone.gain) if cone else s.rgb for s in usual]
    enhancer = Enhancer(replace(options, strength=1))
    origin: dict[str, object] = {k.lower(): v for k, v in enhancer.record.items() if k != "Version"}
    origin |= {"strength": f"{options.strength:g}"}
    counts = {"sampled": len(samples), "left_out": len(samples) - len(usual)}
    matrix = fit_set_matrix(pictures, enhancer)
    found = SharedCorrection(matrix, typical_colours(pictures), cone, origin | counts)
    return found.scaled(options.strength)


def _measure_cone(samples: list[Sample]) -> LightCone:
    aspect = sorted(sample.width / sample.height for sample in samples)[len(samples) // 2]
    alike = [sample.rgb for sample in samples if has_aspect(sample.width, sample.height, aspect)]
    if len(alike) < LEAST_FRAMES:
        raise UsageError(
            f"telling a light cone from the seabed takes at least {LEAST_FRAMES} frames of one "
            f"shape, but there are {len(alike)}."
        )
    return LightCone(cone_gain(alike), aspect)
