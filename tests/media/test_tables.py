import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seaglass.core.errors import FileError
from seaglass.media.tables import read_table, write_table

COLUMNS = ["name", "ping", "range_m"]


def rows_of(path, text):
    path.write_bytes(text.encode())
    return [(r["name"], r.integer("ping"), r.number("range_m")) for r in read_table(path, COLUMNS)]


@pytest.mark.parametrize(
    "text",
    [
        "name,ping,range_m\nrock,1204,27.5\n",
        "\ufeffName;Ping;Range (m)\r\nrock;1.204;27,5\r\n;;\r\n",
        'Contacts, day 2\n\nRANGE_M\tname\tping\tnote\n"27.5"\t rock \t1204.0\tbig\n',
        'sep=,\rname, ping, range_m\rrock, "1,204", 2.75E+01',
    ],
)
def test_spreadsheet_forms_read_alike(tmp_path, text):
    assert rows_of(tmp_path / "a.csv", text) == [("rock", 1204, 27.5)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,ping\nrock,1\n", "no column range_m"),
        ("name,ping,range_m\nrock,1,27,5\n", "line 2: has 4 cells"),
        ("name;ping;range_m\n\nrock;1;1,234\n", "line 3: .* Write 1234 or 1.234"),
        ("name,ping,range_m\nrock,1,nan\n", "not a plain number"),
        ("name,ping,range_m\nrock,1.5,2\n", "not a whole number"),
        ("name,ping,range_m\nrock,12.000,2\n", "without a separator"),
        ("name,ping,range_m,Ping\n", "two columns"),
    ],
)
def test_ambiguous_or_wrong_tables_name_the_cause(tmp_path, text, cause):
    with pytest.raises(FileError, match=cause):
        rows_of(tmp_path / "a.csv", text)


@given(st.text(',;"\n\r\t\x001.e-a', max_size=40))
def test_fuzzed_rows_give_values_or_one_error(tmp_path_factory, body):
    path = tmp_path_factory.getbasetemp() / "fuzzed.csv"
    try:
        rows = rows_of(path, "name,ping,range_m\n" + body)
    except FileError as error:
        assert error.path == path
    else:
        assert all(isinstance(ping, int) for _, ping, _ in rows)


def test_formulas_stay_text(tmp_path):
    write_table(tmp_path / "a.csv", ["a", "b", "c"], [["=1+1", "-3.5", -2]], overwrite=False)
    assert list(csv.reader((tmp_path / "a.csv").read_text().splitlines()))[1] == [
        "'=1+1",
        "-3.5",
        "-2",
    ]
