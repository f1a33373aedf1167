import subprocess
import sys

import pytest
from support.water import murky_reef

import seaglass
from seaglass.cli.main import COMMANDS
from seaglass.media.photo import write_picture


def run_without(modules, *arguments):
    code = f"import sys; sys.modules.update(dict.fromkeys({modules!r})); import seaglass.__main__"
    return subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True)


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_explains_itself(command, name):
    status, out, _ = command(*name.split(), "--help")
    assert (status, out.startswith(f"usage: seaglass {name}")) == (0, True)
    assert command(*name.split(), "--no-such-option")[0] == 2


def test_every_public_name_loads():
    assert all(getattr(seaglass, name) is not None for name in seaglass.__all__)


def test_help_imports_nothing_heavy():
    assert run_without(["numpy"], "--help").returncode == 0


def test_a_photo_needs_none_of_the_large_libraries(tmp_path):
    write_picture(tmp_path / "a.jpg", murky_reef())
    large = ["torch", "av", "scipy", "rasterio", "distributed"]
    result = run_without(large, "enhance", tmp_path / "a.jpg", "-o", tmp_path / "b.jpg")
    assert result.returncode == 0, result.stderr


def test_a_missing_extra_gives_its_install_command():
    result = run_without(["torch"], "train", "fast", "pairs", "-o", "a.onnx")
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert 'pip install ".[train]"' in result.stderr


def test_a_file_name_cannot_steer_the_terminal(command, tmp_path):
    _, _, err = command("enhance", tmp_path / "a\x1b[2J\n.jpg", "-o", tmp_path / "b.jpg")
    assert "a\\x1b[2J\\n.jpg" in err


def test_the_demo_makes_what_it_says_to_open(command, tmp_path):
    status, _, err = command("demo", tmp_path)
    named = [tmp_path / line.strip() for line in err.splitlines()[1:]]
    assert status == 0
    assert {path.relative_to(tmp_path).parts[0] for path in named} == {"photo", "match", "mosaic"}
    assert all(path.stat().st_size for path in named)
    assert "--overwrite" in command("demo", tmp_path)[2]
