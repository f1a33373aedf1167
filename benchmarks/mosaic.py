"""How well mosaics line up: python benchmarks/mosaic.py [real] [drift] [raster] [true] [wreck]"""

import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from harness import DATA, print_table

import seaglass
from seaglass.simulation.survey import Plan, simulate_survey

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support import surveys

DRIFTING = {
    "3 lines and 1 crossing": Plan(seed=101),
    "4 lines and 2 crossing": Plan(lines=4, crossing_lines=2, length_m=240, targets=80, seed=102),
    "6 lines, 40% overlap": Plan(lines=6, crossing_lines=0, spacing_m=60, targets=80, seed=103),
    "Three times the error": Plan(offset_m=15, drift_m=4, heading_error_deg=3, seed=104),
    "Compass 8 degrees out": Plan(compass_error_deg=8, seed=111),
    "Faint seabed": Plan(detail=0.3, seed=105),
    "Blank but for the targets": Plan(detail=0, targets=60, seed=106),
}
TRUE = {
    "3 lines and 1 crossing": Plan(seed=107),
    "2 lines": Plan(lines=2, crossing_lines=0, seed=108),
    "12 lines": Plan(lines=12, crossing_lines=0, length_m=100, targets=100, seed=109),
}


def both_ways(logs, contacts, folder):
    with seaglass.open_survey(logs, folder) as survey:
        return [
            survey.write(folder / f"{align}.tif", align=align, contacts=contacts, overwrite=True)
            for align in (False, True)
        ]


def real(folder):
    survey = DATA / "sonar" / "survey"
    rows = []
    made = both_ways(survey, survey / "contacts.csv", folder)
    for name, own in zip(("Navigation only", "Aligned"), made, strict=True):
        median, most = np.percentile(surveys.disagreement_m(own), [50, 90])
        moved = max(line["largest_shift_m"] for line in own.report["lines"])
        rows.append([name, f"{median:.2f} m", f"{most:.1f} m", f"{moved:.1f} m"])
    print_table(["Real survey", "Median apart", "90th percentile", "Largest correction"], rows)


def drift(folder):
    rows = []
    for name, plan in DRIFTING.items():
        survey = simulate_survey(folder, plan, overwrite=True)
        plain, aligned = both_ways(survey.logs, survey.contacts, folder)
        before, after = (surveys.disagreement_m(own).mean() for own in (plain, aligned))
        gaps_px, elongation = surveys.targets_in_raster(aligned)
        rows.append(
            [
                *(name, f"{before:.2f} m", f"{after:.2f} m", f"{1 - after / before:.1%}"),
                f"{np.sum(gaps_px <= 1)} of {len(gaps_px)}",
                f"{gaps_px.max():.1f} px",
                f"{elongation.max():.1f}",
            ]
        )
    header = ["Before", "After", "Removed", "Targets within 1 px", "Worst", "Most elongated"]
    print_table(["Drifting navigation", *header], rows)


def raster(folder):
    """On a blank seabed every bright spot is a target, so those seen twice can be counted."""
    survey = simulate_survey(folder, Plan(detail=0, targets=60, seed=110), overwrite=True)
    rows = []
    made = both_ways(survey.logs, survey.contacts, folder)
    for name, own in zip(("Navigation only", "Aligned"), made, strict=True):
        rows.append([name, len(survey.targets), len(surveys.bright_spots(own)[0])])
    print_table(["Blank seabed", "Targets", "Bright spots"], rows)


def true(folder):
    rows = []
    for name, plan in TRUE.items():
        survey = simulate_survey(folder, replace(plan, **surveys.TRUE_NAVIGATION), overwrite=True)
        plain, aligned = both_ways(survey.logs, survey.contacts, folder)
        before, after = (surveys.errors_m(own, survey.targets) for own in (plain, aligned))
        figures = np.array([before.mean(), after.mean(), (after - before).max()])
        rows.append([name, *(f"{own:.2f} px" for own in figures / aligned.report["resolution_m"])])
    print_table(["True navigation", "Mean error before", "After", "Most added"], rows)


def wreck(folder):
    made = seaglass.mosaic(DATA / "sonar/logs/wreck.xtf", folder / "wreck.tif")
    print(f"The wreck's shadow lies {surveys.shadow_to_starboard_m(made):.0f} m to starboard.\n")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (real, drift, raster, true, wreck)}
    with TemporaryDirectory() as scratch:
        for wanted in sys.argv[1:] or parts:
            parts[wanted](Path(scratch))
