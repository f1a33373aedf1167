"""The array type of signatures. Docstrings give shape, unit and range."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
