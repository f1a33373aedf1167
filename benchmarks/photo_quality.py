"""Photo quality on the UIEB and LSUI test pairs. `--lpips` adds LPIPS, which takes minutes."""

import sys
from statistics import median

from harness import DATA, print_table
from skimage import data

import seaglass
from seaglass.enhancement.methods import METHODS
from seaglass.media.pairs import read_rgb8
from seaglass.metrics.fidelity import psnr

UIEB, LSUI = DATA / "photos" / "uieb-test", DATA / "photos" / "lsui-test"


def main():
    methods = list(METHODS)
    runs = [
        seaglass.evaluate_enhance(UIEB, methods, lpips="--lpips" in sys.argv),
        seaglass.evaluate_enhance(UIEB, methods, size_px=None),
        seaglass.evaluate_enhance(LSUI, methods),
    ]
    harm = seaglass.evaluate_enhance(UIEB, methods, references_as_input=True)
    rows = []
    for name in ["raw", *methods]:
        kept = [photo[name]["psnr_db"] for photo in harm.photos.values()]
        scores = ["{psnr_db:.2f} / {ssim:.4f}".format(**run.overall[name]) for run in runs]
        rows.append([name, *scores, f"{harm.overall[name]['psnr_db']:.1f} / {median(kept):.1f}"])
    print_table(["", "UIEB", "UIEB as stored", "LSUI", "References in: mean / median"], rows)

    others = [key for key in runs[0].overall["raw"] if key not in ("psnr_db", "ssim")]
    rows = [[name, *(f"{s[key]:.4f}" for key in others)] for name, s in runs[0].overall.items()]
    print_table(["UIEB", *others], rows)

    in_air = {name: getattr(data, name)() for name in ("astronaut", "chelsea", "coffee", "rocket")}
    for path in sorted((DATA / "photos" / "camera").iterdir()):
        if not path.name.startswith("reef"):
            in_air[path.name] = read_rgb8(path)
    rows = [[name, f"{psnr(seaglass.enhance(rgb), rgb):.1f}"] for name, rgb in in_air.items()]
    print_table(["Camera files and photos in air", "dB from the input, with fast"], rows)


if __name__ == "__main__":
    main()
