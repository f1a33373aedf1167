"""How a long job reports, without knowing who listens."""

from collections.abc import Callable

# Called with (stage, done, total); total is None where it is not known. Raising cancels the job.
# A stage may end in what it counts, after a comma: "dive.mp4, frames".
Progress = Callable[[str, int, int | None], None]


def silent(stage: str, done: int, total: int | None) -> None:
    """The default listener."""
