"""usage: opg review CHARTS --reader NAME [--sample N] [--blind] [--settle]

Opens a folder of charts in the browser for correcting, and saves into CHARTS/reviews/NAME.
"""

import logging
import threading
import webbrowser
from pathlib import Path

from absl import flags

from opg.data.reviews import Sample
from opg.errors import OpgError, UsageError
from opg.reviewing.server import open_server
from opg.reviewing.session import Session, Task
from opg.reviewing.views import NO_PICTURE

_log = logging.getLogger(__name__)


def define_flags(values: flags.FlagValues) -> None:
    flags.DEFINE_string("reader", "", "Your name, under which the reviews are saved.", values)
    meaning = "Review a random sample of this many radiographs, the same for every reader."
    flags.DEFINE_integer("sample", None, meaning, 1, flag_values=values)
    flags.DEFINE_integer("seed", Sample.seed, "Seeds the sample.", flag_values=values)
    for name, default, meaning in (
        ("blind", False, "Hide the model's findings, outlines and marks."),
        ("settle", False, "Decide the sites on which readers differ."),
        ("browser", True, "Open the browser."),
    ):
        flags.DEFINE_boolean(name, default, meaning, flag_values=values)
    meaning = "The port on this computer. The default is any free one."
    flags.DEFINE_integer("port", 0, meaning, 0, 65535, flag_values=values)


def run(values: flags.FlagValues, paths: list[str]) -> int:
    if len(paths) != 1:
        raise UsageError("name one folder of charts, as `opg predict` wrote it")
    if not values.reader.strip():
        raise UsageError("--reader is required: your name, under which the reviews are saved")
    sample = Sample(values.sample, values.seed) if values.sample else None
    task = Task(values.reader.strip(), sample, values.blind, values.settle)
    session = Session(Path(paths[0]), task)
    if task.settle and not session.studies:
        _log.info("nothing to settle: no two finished reviews in %s differ", paths[0])
        return 0
    _check_studies(session)
    server, address = open_server(session, values.port)
    _log.info("%d to review at %s", len(session.studies), address)
    _log.info("every change is saved at once in %s; press Ctrl+C to stop", session.folder.path)
    if values.browser:  # A browser in the terminal would not return.
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    server.serve_forever()
    return 0


def _check_studies(session: Session) -> None:
    folder, studies, task = session.charts.path, session.studies, session.task
    if not studies:
        raise OpgError(f"{folder}: no radiograph is charted there")
    unseen = [name for name, study in studies.items() if "html" not in study.suffixes]
    if len(unseen) == len(studies):
        raise OpgError(f"{folder}: these charts have no pictures to review; {NO_PICTURE}")
    if unseen:
        _log.warning("%d have no picture, such as %s; %s", len(unseen), unseen[0], NO_PICTURE)
    if task.sample and not task.settle and len(studies) < task.sample.size:
        _log.info("the sample is all of the %d distinct radiographs", len(studies))
