import shutil

from PIL import Image

from opg.data import checks
from tests.support import ROOT, SAMPLE, finish, start_python


def test_the_tool_finds_renamed_originals_by_their_pixels(tmp_path):
    download = tmp_path / "download"
    download.mkdir()
    shutil.copy(ROOT / "tests/fixtures/asuncion_original.jpg", download / "51.jpg")
    Image.open(SAMPLE).resize((2041, 1024)).save(download / "other.jpg", quality=60)
    Image.open(SAMPLE).rotate(180).save(download / "unlabelled.png")
    done = finish(
        start_python("tools/asuncion.py", "--images", download, "--data_dir", tmp_path / "data")
    )
    assert "2 of 537 studies" in done.stdout, done.stderr
    studies = checks.read_verified(tmp_path / "data")
    assert [(s.name, s.split, len(s.objects)) for s in studies] == [
        ("3", "val", 31),
        ("51", "test", 27),
    ]
    assert "Humans in the Loop" in (tmp_path / "data/README.md").read_text(encoding="utf-8")
