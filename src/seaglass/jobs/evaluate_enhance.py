"""Scores our methods, or another tool's output, on a folder of photos."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from seaglass.core.arrays import Array
from seaglass.core.errors import FileError, UsageError, import_extra
from seaglass.core.files import StrPath, check_output
from seaglass.core.progress import Progress, silent
from seaglass.enhancement.enhancer import EnhanceOptions, Enhancer
from seaglass.media import pairs
from seaglass.media.photo import writable_format, write_picture
from seaglass.media.sheet import Cell, contact_sheet, fitted
from seaglass.media.tables import write_table
from seaglass.metrics.fidelity import psnr, ssim
from seaglass.metrics.underwater import uciqe, uiqm

FORMAT_VERSION = 1
PROTOCOL_PX = 256
LEAST_PX = 32
SHEET_ROWS = 40

Scores = dict[str, float]


@dataclass(frozen=True)
class EnhanceEvaluation:
    size_px: int | None
    overall: dict[str, Scores]  # by candidate; "raw" is doing nothing
    photos: dict[str, dict[str, Scores]]  # by photo, then by candidate
    format_version: int = FORMAT_VERSION


def evaluate_enhance(
    data: StrPath,
    methods: Sequence[EnhanceOptions | str] | None = None,
    *,
    results: Sequence[StrPath] = (),
    size_px: int | None = PROTOCOL_PX,
    lpips: bool | StrPath = False,
    references_as_input: bool = False,
    csv: StrPath | None = None,
    sheet: StrPath | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> EnhanceEvaluation:
    """Score on `data`: a folder with raw/ and reference/, or one of photos with no references.

    `results` are folders of another tool's output, under the raw photos' names. Photos are
    resized to `size_px` square before they are restored; None scores them as stored.
    `lpips` is True for VGG16, or names a backbone's weights.
    """
    if size_px is not None and not LEAST_PX <= size_px <= 8192:
        raise UsageError(f"the size must be from {LEAST_PX} to 8192 pixels, not {size_px}.")
    raws, references = _photos(Path(data), references_as_input)
    folders = {str(path): pairs.counterparts(raws, Path(path)) for path in results}
    inputs = [path for group in (raws, references, *folders.values()) for path in group.values()]
    for output in filter(None, (csv, sheet)):
        check_output(Path(output), overwrite=overwrite, inputs=inputs)
    if sheet:
        writable_format(Path(sheet))
    enhancers = _enhancers(methods or ([] if results else [EnhanceOptions()]))
    if clash := {"raw", *enhancers} & set(folders):
        raise UsageError(
            f'"{clash.pop()}" is the name of a row. Give that folder as ./ and its name.'
        )
    compare = _comparisons(lpips) if references else {}

    photos: dict[str, dict[str, Scores]] = {}
    rows: list[list[Cell]] = []
    for index, (name, raw_path) in enumerate(raws.items()):
        load = _Loader(raw_path, size_px)
        reference = load(references[name]) if references else None
        candidates = {"raw": load.raw}
        candidates |= {label: enhancer(load.raw) for label, enhancer in enhancers.items()}
        candidates |= {label: load(paths[name]) for label, paths in folders.items()}
        scores = {label: _score(rgb, reference, compare) for label, rgb in candidates.items()}
        photos[raw_path.relative_to(data).as_posix()] = scores
        if sheet and index % -(-len(raws) // SHEET_ROWS) == 0:
            rows.append(_sheet_row(raw_path.name, candidates, scores, reference))
        progress("photos", index + 1, len(raws))

    overall = {
        label: {key: fmean(photo[label][key] for photo in photos.values()) for key in metrics}
        for label, metrics in scores.items()
    }
    if csv:
        table = [
            [name, label, *(round(value, 4) for value in values.values())]
            for name, photo in [*photos.items(), ("mean", overall)]
            for label, values in photo.items()
        ]
        write_table(Path(csv), ["photo", "method", *overall["raw"]], table, overwrite=overwrite)
    if sheet:
        write_picture(sheet, contact_sheet(rows), overwrite=overwrite)
    return EnhanceEvaluation(size_px, overall, photos)


class _Loader:
    """Reads the versions of one photo at the size at which they are scored."""

    def __init__(self, raw_path: Path, size_px: int | None) -> None:
        self._path, self._stored = raw_path, pairs.read_rgb8(raw_path)
        self._size = (size_px, size_px) if size_px else self._stored.shape[1::-1]
        if min(self._size) < LEAST_PX:
            raise FileError(raw_path, f"is too small to score: under {LEAST_PX} pixels a side.")
        self.raw = pairs.bicubic(self._stored, *self._size)

    def __call__(self, path: Path) -> Array:
        rgb = pairs.read_rgb8(path)
        # Many tools write squares, whatever they were given.
        if rgb.shape[0] != rgb.shape[1]:
            pairs.check_same_framing(path, rgb, self._path, self._stored)
        return pairs.bicubic(rgb, *self._size)


def _photos(data: Path, references_as_input: bool) -> tuple[dict[str, Path], dict[str, Path]]:
    raw_folder, reference_folder = (pairs.subfolder(data, name) for name in ("raw", "reference"))
    if reference_folder is None and not references_as_input:
        return pairs.photos_by_name(raw_folder or data), {}
    raws, references = pairs.find_pairs(data)
    return references if references_as_input else raws, references


def _enhancers(methods: Sequence[EnhanceOptions | str]) -> dict[str, Enhancer]:
    chosen = [EnhanceOptions(each) if isinstance(each, str) else each for each in methods]
    return {options.label: Enhancer(options) for options in chosen}


def _comparisons(lpips: bool | StrPath) -> dict[str, Callable[[Array, Array], float]]:
    if not lpips:
        return {"psnr_db": psnr, "ssim": ssim}
    import_extra("torchmetrics", "train", "LPIPS")
    module = import_extra("seaglass.networks.lpips", "train", "LPIPS")
    distance = module.Lpips(None if lpips is True else lpips)
    return _comparisons(False) | {f"lpips_{distance.backbone}": distance}


def _score(
    rgb: Array, reference: Array | None, compare: Mapping[str, Callable[[Array, Array], float]]
) -> Scores:
    against = {} if reference is None else {key: f(rgb, reference) for key, f in compare.items()}
    return against | {"uiqm": uiqm(rgb), "uciqe": uciqe(rgb)}


def _sheet_row(
    name: str,
    candidates: Mapping[str, Array],
    scores: Mapping[str, Scores],
    reference: Array | None,
) -> list[Cell]:
    cells = []
    for label, rgb in candidates.items():
        score = "" if reference is None else f" {scores[label]['psnr_db']:.1f} dB"
        cells.append(((name if label == "raw" else label) + score, rgb))
    if reference is not None:
        cells.append(("reference", reference))
    return [(caption, fitted(rgb, PROTOCOL_PX)) for caption, rgb in cells]
