"""What the pages of a session show."""

import dataclasses
import urllib.parse
from pathlib import Path
from typing import Any

import numpy as np

from opg.batch.chart_folder import Study
from opg.data.reviews import cell_records, review_record
from opg.errors import OpgError
from opg.reporting import index
from opg.reporting.pages import TEMPLATES
from opg.reporting.report import render_report
from opg.reporting.scene import Scene, read_scene
from opg.reporting.study_files import JAWS_SUFFIX
from opg.reviewing.consensus import Consensus
from opg.reviewing.session import Session

NO_PICTURE = "run the same `opg predict` again with html among its --formats"


class Views:
    """Every link bears the session's token."""

    def __init__(self, session: Session, token: str) -> None:
        self._session, self._task, self._token = session, session.task, token

    def link(self, route: str, study: str | None = None) -> str:
        query = {"token": self._token} | ({"study": study} if study else {})
        return f"/{route}?{urllib.parse.urlencode(query)}"

    def worklist(self) -> str:
        session, task = self._session, self._task
        progress = self._progress()
        repeats = {} if task.sample else session.repeats
        lines = []
        for name, study in session.studies.items():
            line = self._line(study, progress[name])
            lines.append(line)
            lines += [
                dataclasses.replace(line, study=each.name, repeat_of=name)
                for each in repeats.get(name, ())
            ]
        return TEMPLATES.get_template("worklist.html").render(
            lines=lines,
            task=self._heading(progress),
            finished=list(progress.values()).count("finished"),
            total=len(progress),
            order=self._order(),
            folder=session.folder.path,
            marks_title="Disputed sites" if task.settle else "" if task.blind else "Sites to check",
            has_counts=not task.hides_model,
        )

    def study(self, study: Study) -> str:
        session, task = self._session, self._task
        review, progress = self.review(study), self._progress()
        consensus = session.consensus_to_settle(study) if task.settle else None
        server = {
            "reader": task.reader,
            "blind": task.blind and (review is None or review["blind"]),
            "task": self._heading(progress),
            "notice": self._notice(review),
            "notation": session.folder.notation(),
            "links": self._links(study, progress),
            "review": review,
            "dispute": consensus and _dispute(consensus),
        }
        record = session.charts.record(study.name)
        if record["orientation"]["mirrored"] != session.overviews[study.name].mirrored:
            raise OpgError(f"{study.name} was charted again; stop `opg review` and start it again")
        scene = self._scene(study, len(record["objects"]))
        return render_report(
            record, scene, study.pixel_digest, hide_model=task.hides_model, server=server
        )

    def review(self, study: Study) -> dict[str, Any] | None:
        """The reader's last save, as the page may see it."""
        review = self._session.reread(study)
        if review and self._task.blind and review.objects is not None:
            history = () if review.model_id else review.history
            review = dataclasses.replace(review, objects=None, model_id=None, history=history)
        return review_record(review) if review else None

    def _progress(self) -> dict[str, str]:
        return {name: self._session.progress(s) for name, s in self._session.studies.items()}

    def _heading(self, progress: dict[str, str]) -> str:
        manner = ", settling" if self._task.settle else ", blind" if self._task.blind else ""
        finished = list(progress.values()).count("finished")
        return f"{self._task.reader}{manner}: {finished} of {len(progress)} finished"

    def _order(self) -> str:
        if sample := self._task.sample:
            return (
                f"A random sample (seed {sample.seed}). Read it in this order, "
                "so that what you have finished is a random sample too."
            )
        return "" if self._task.hides_model else "The least certain studies come first."

    def _notice(self, review: dict[str, Any] | None) -> str:
        if not review or self._task.settle or review["blind"] == self._task.blind:
            return ""
        if self._task.blind:
            return "You read this study with the model's findings in view, so it is not blind."
        return "You read this study blind. After a change here, it no longer counts as blind."

    def _line(self, study: Study, progress: str) -> index.Line:
        session = self._session
        link = self.link("study", study.name) if "html" in study.suffixes else None
        if self._task.hides_model:
            consensus = session.consensus_to_settle(study) if self._task.settle else None
            marks = len(consensus.disputed_sites) if consensus else None
            line = index.Line(study.name, link, "", study.cause, marks)
        else:
            line = index.model_line(study, session.overviews[study.name], link)
            if own := session.own_review(study):
                counts = (own.positive & ~own.unsure).sum(axis=0).tolist()
                line = dataclasses.replace(line, counts=tuple(counts))
        remark = line.remark if link else f"No picture: {NO_PICTURE}."
        return dataclasses.replace(line, progress=progress, remark=remark)

    def _links(self, study: Study, progress: dict[str, str]) -> dict[str, str | None]:
        studies = self._session.studies
        names = [name for name, s in studies.items() if "html" in s.suffixes or s is study]
        place = names.index(study.name)
        before, after = names[:place], names[place + 1 :]
        neighbours = {
            "previous": before[-1:],
            "next": after,
            "unfinished": [name for name in after + before if progress[name] != "finished"],
        }
        return {key: self.link("study", n[0]) if n else None for key, n in neighbours.items()} | {
            "list": self.link(""),
            "review": self.link("review", study.name),
            "notation": self.link("notation"),
        }

    def _scene(self, study: Study, objects: int) -> Scene:
        """A folder of the first release has no crop, and its report's smaller picture serves."""
        report, jaws = (self._file(study, suffix) for suffix in ("html", JAWS_SUFFIX))
        if not report:
            raise OpgError(f"{study.name} has no picture; {NO_PICTURE}")
        scene = read_scene(report)
        if len(scene.outlines) != objects:
            raise OpgError(f"{report} is not the report of this chart; delete it, and {NO_PICTURE}")
        return dataclasses.replace(scene, jpeg=jaws.read_bytes()) if jaws else scene

    def _file(self, study: Study, suffix: str) -> Path | None:
        charts = self._session.charts
        path = charts.file(study.name, suffix)
        if path and not path.resolve().is_relative_to(charts.path.resolve()):
            raise OpgError(f"{path} leads out of the chart folder")
        return path


def _dispute(consensus: Consensus) -> dict[str, Any]:
    """A settlement starts from what the readers agree on, with the rest as unsure."""
    return {
        "findings": cell_records(consensus.findings == 1, np.isnan(consensus.findings)),
        "marks": dict.fromkeys(
            consensus.disputed_sites,
            "The readers differ here. Take one reader's findings, or tick your own.",
        ),
        "reviews": [
            {"reader": each.reader, "findings": cell_records(each.positive, each.unsure)}
            for each in sorted(consensus.reviews, key=lambda review: review.reader)
        ],
    }
