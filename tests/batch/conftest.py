import logging

import pytest

from tests.batch.archives import put, quick_runs


@pytest.fixture
def quick():
    with quick_runs():
        yield


@pytest.fixture
def scans(tmp_path):
    return put(tmp_path / "project/scans/a.png", "51").parent


@pytest.fixture
def out(tmp_path):
    return tmp_path / "project/charts"


@pytest.fixture
def log(caplog, monkeypatch):
    """What opg tells the user, whether or not an earlier test has run its command."""
    monkeypatch.setattr(logging.getLogger("opg"), "handlers", [caplog.handler])
    monkeypatch.setattr(logging.getLogger("opg"), "propagate", False)
    return caplog
