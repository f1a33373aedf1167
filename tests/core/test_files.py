import errno

import pytest

from seaglass.core.errors import FileError, MissingExtraError, import_extra
from seaglass.core.files import check_output, whole_file, write_whole


def test_a_failed_write_keeps_the_old_file_and_leaves_nothing(tmp_path):
    target = tmp_path / "a.txt"
    target.write_text("old")
    with (
        pytest.raises(FileError, match=r"a\.txt: cannot be written: No space"),
        whole_file(target, overwrite=True) as partial,
    ):
        partial.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_an_existing_file_needs_overwrite(tmp_path):
    write_whole(tmp_path / "a", b"first", overwrite=False)
    with pytest.raises(FileError, match="--overwrite"):
        write_whole(tmp_path / "a", b"second", overwrite=False)
    assert (tmp_path / "a").read_bytes() == b"first"


def test_an_input_is_refused_under_any_name(tmp_path):
    (tmp_path / "input").write_text("x")
    (tmp_path / "alias").symlink_to(tmp_path / "input")
    with pytest.raises(FileError, match="is an input"):
        check_output(tmp_path / "alias", overwrite=True, inputs=[tmp_path / "input"])


def test_a_missing_extra_names_the_install_command():
    with pytest.raises(MissingExtraError, match=r'pip install "\.\[heic\]"'):
        import_extra("a_module_that_is_not_installed", "heic", "HEIC")
