import pytest

from opg import files
from opg.errors import OpgError


def test_a_failed_write_leaves_the_old_file_and_no_other(tmp_path):
    files.write_whole(tmp_path / "a", "old", durable=True)
    with pytest.raises(KeyboardInterrupt), files.replacing(tmp_path / "a") as partial:
        partial.write_text("half")
        raise KeyboardInterrupt
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "old"}


def test_two_files_of_one_folder_can_be_written_at_once(tmp_path):
    with files.replacing(tmp_path / "a") as a, files.replacing(tmp_path / "b") as b:
        a.write_text("1")
        b.write_text("2")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "1", "b": "2"}


def test_a_new_folder_clears_what_a_killed_run_left(tmp_path):
    with pytest.raises(KeyboardInterrupt), files.new_folder(tmp_path / "out") as scratch:
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == []
    scratch.mkdir(parents=True)
    (scratch / "stale").touch()
    with files.new_folder(tmp_path / "out") as scratch:
        (scratch / "fresh").touch()
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["fresh", "out"]


def test_a_new_folder_leaves_the_work_of_a_live_run_alone(tmp_path):
    with files.new_folder(tmp_path / "out") as scratch:
        (scratch / "first").touch()
        with pytest.raises(OpgError, match="in use"), files.new_folder(tmp_path / "out"):
            pass
    assert (tmp_path / "out/first").exists()


def test_deeply_nested_json_is_refused_by_name(tmp_path):
    (tmp_path / "deep.json").write_text("[" * 200_000 + "]" * 200_000)
    with pytest.raises(OpgError, match=r"deep\.json: its JSON is nested too deeply"):
        files.read_json(tmp_path / "deep.json")
