"""The mosaic half of `seaglass demo`."""

from pathlib import Path

from seaglass.core.files import StrPath, check_output
from seaglass.jobs.mosaic import open_survey
from seaglass.jobs.mosaic_outputs import output_paths
from seaglass.simulation.survey import Plan, simulate_survey

PLAN = Plan(lines=3, crossing_lines=1, length_m=150, targets=25, wreck=True, seed=3)


def demo_mosaic(folder: StrPath, *, overwrite: bool = False) -> list[Path]:
    """Simulate a survey whose navigation drifts, mosaic it both ways, and give what to open."""
    folder = Path(folder)
    plain, aligned = folder / "site-navigation-only.tif", folder / "site.tif"
    for output in (plain, aligned):
        for target in output_paths(output, contacts=True, kmz=False).values():
            check_output(target, overwrite=overwrite)
    survey = simulate_survey(folder / "survey", PLAN, overwrite=overwrite)
    with open_survey(survey.logs, folder) as matched:
        matched.write(plain, align=False, contacts=survey.contacts, overwrite=overwrite)
        made = matched.write(aligned, contacts=survey.contacts, overwrite=overwrite)
    return [made.outputs["picture"], aligned, plain]
