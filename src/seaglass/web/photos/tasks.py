"""The slow steps of the photo view."""

from dataclasses import dataclass
from pathlib import Path

from seaglass.core.progress import Progress
from seaglass.enhancement.enhancer import EnhanceOptions, Enhancer
from seaglass.jobs.enhance_photo import enhance_photo
from seaglass.jobs.enhance_plan import plan_outputs
from seaglass.media.photo import write_picture
from seaglass.media.video.formats import is_video
from seaglass.simulation.reef import reef_scene
from seaglass.simulation.water import Water, submerge

SAMPLES = {"Blue water.jpg": (0, Water()), "Green water.jpg": (3, Water("3C", depth_m=3))}


@dataclass(frozen=True)
class Restore:
    """Restores one file at full size, under the name that the command would give it."""

    source: Path
    options: EnhanceOptions

    def __call__(self, folder: Path, progress: Progress) -> tuple[Path, tuple[str, ...]]:
        """The new file, and notes on what could not be kept."""
        plan = plan_outputs([self.source], folder, None, None)
        for refusal in plan.refused:
            raise refusal
        (task,) = plan.tasks()
        if not is_video(self.source):
            enhance_photo(self.source, task.target, Enhancer(self.options), overwrite=False)
            return task.target, ()
        from seaglass.jobs.enhance_video import enhance_video

        report = enhance_video(self.source, task.target, self.options, progress=progress)
        return task.target, report.notes


def write_sample(path: Path) -> None:
    seed, water = SAMPLES[path.name]
    write_picture(path, submerge(*reef_scene(1440, 960, seed), water))
