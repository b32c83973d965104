import runpy
import shutil
import sys

import pytest

from tests.support import ROOT


def test_an_unsupported_python_is_named_before_anything_is_installed(tmp_path, monkeypatch):
    (tmp_path / "tools").mkdir()
    for name in "setup.py", "tools/run.py":
        shutil.copy(ROOT / name, tmp_path / name)
    tool = runpy.run_path(str(tmp_path / "tools/run.py"))
    monkeypatch.setattr(sys, "version_info", (3, 13, 0))
    with pytest.raises(SystemExit, match=r"needs Python 3\.10, 3\.11 or 3\.12"):
        tool["main"]()
    assert not (tmp_path / ".venv").exists()
