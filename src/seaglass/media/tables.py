"""CSV tables, as spreadsheets save them and safe to open in one."""

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from seaglass.core.errors import FileError
from seaglass.core.files import write_whole
from seaglass.core.limits import MAX_TABLE_BYTES, read_limited

_SEPARATORS = ",;\t|"
_HEADER_WITHIN_LINES = 50
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
_GROUPED_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class Row:
    """One line of a table. `cells` has the asked-for names, and other columns as they are spelt."""

    path: Path
    line: int
    cells: Mapping[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells[column]

    def error(self, cause: str) -> FileError:
        return FileError(self.path, f"line {self.line}: {cause}")

    def number(self, column: str) -> float:
        """A finite number, with a decimal point or a decimal comma."""
        text = self[column].replace("\N{MINUS SIGN}", "-")
        if _GROUPED_THOUSANDS.fullmatch(text):
            whole, decimal = text.replace(",", ""), text.replace(",", ".")
            raise self.error(f'{column} is "{text}". Write {whole} or {decimal}.')
        value = float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else math.nan
        if not math.isfinite(value):
            raise self.error(f'{column} is "{text}", which is not a plain number.')
        return value

    def integer(self, column: str) -> int:
        """A whole number. Any separator before three digits can then only group thousands."""
        if re.fullmatch(r"[1-9]\d{0,2}([,.'\s]\d{3})+", text := self[column]):
            if text[-4:] in (".000", ",000") and len(text) < 8:
                raise self.error(f'{column} is "{text}". Write it without a separator.')
            return int(re.sub(r"\D", "", text))
        if not (value := self.number(column)).is_integer():
            raise self.error(f'{column} is "{text}", which is not a whole number.')
        return int(value)


def read_table(path: Path, columns: Sequence[str]) -> list[Row]:
    """The rows below the header that names `columns`, in any order, letter case and separator."""
    try:
        text = read_limited(path, MAX_TABLE_BYTES).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise FileError(path, 'is not UTF-8 text. Save it as "CSV UTF-8".') from error
    lines = io.StringIO(text, newline="").readlines()
    try:
        start, separator, header = _find_header(path, lines, columns)
        reader = csv.reader(lines[start + 1 :], delimiter=separator, skipinitialspace=True)
        rows = []
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            if not any(cells):
                continue
            named = zip(header, cells + [""] * len(header), strict=False)
            row = Row(path, start + 1 + reader.line_num, {k: v for k, v in named if k})
            if any(cells[len(header) :]):
                raise row.error(f"has {len(cells)} cells, but the header has {len(header)}.")
            rows.append(row)
    except csv.Error as error:
        raise FileError(path, f"is not a CSV table: {error}.") from error
    return rows


def _find_header(
    path: Path, lines: Sequence[str], columns: Sequence[str]
) -> tuple[int, str, list[str]]:
    def key(name: str) -> str:
        return re.sub(r"[\W_]+", "", name).casefold()

    wanted = {key(column): column for column in columns}
    missing = list(columns)
    for index, line in enumerate(lines[:_HEADER_WITHIN_LINES]):
        for separator in _SEPARATORS:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            header = [wanted.get(key(cell), cell.strip()) for cell in cells]
            missing = min(missing, [name for name in columns if name not in header], key=len)
            if not missing:
                if twice := [name for name in columns if header.count(name) > 1]:
                    raise FileError(path, f'has two columns called "{twice[0]}".')
                return index, separator, header
    raise FileError(
        path, f"has no column {', '.join(missing)}. Its header must name {', '.join(columns)}."
    )


def write_table(
    path: Path, header: Sequence[str], rows: Iterable[Sequence[object]], *, overwrite: bool
) -> None:
    """Write UTF-8 CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def inert(cell: object) -> object:
        risky = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{cell}" if risky and not _NUMBER.fullmatch(str(cell)) else cell

    text = io.StringIO()
    csv.writer(text).writerows([inert(cell) for cell in row] for row in (header, *rows))
    # Excel needs the byte-order mark to read anything beyond ASCII; scripts are better without.
    encoding = "ascii" if text.getvalue().isascii() else "utf-8-sig"
    write_whole(path, text.getvalue().encode(encoding, "backslashreplace"), overwrite=overwrite)
