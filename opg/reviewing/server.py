"""The web server of a session. It listens on loopback, and answers only to its own pages."""

import hmac
import logging
import secrets

import flask
from werkzeug import exceptions, serving

from opg.batch.chart_folder import Study
from opg.errors import OpgError
from opg.reviewing.reader_folder import NOTATIONS
from opg.reviewing.session import Session, StaleSaveError
from opg.reviewing.views import Views

_HOST = "127.0.0.1"
_MAX_REQUEST_BYTES = 8_000_000  # A review takes about 30,000.
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def open_server(session: Session, port: int = 0) -> tuple[serving.BaseWSGIServer, str]:
    """A server that is ready for `serve_forever`, and its address. Port 0 is any free one."""
    token = secrets.token_urlsafe(18)
    logging.getLogger("werkzeug").setLevel(logging.WARNING)  # Its log would repeat the token.
    server = serving.make_server(_HOST, port, create_app(session, token), threaded=True)
    return server, f"http://{_HOST}:{server.port}/?token={token}"


def create_app(session: Session, token: str) -> flask.Flask:
    """No route takes a path: a study's name is only ever looked up in the session's list."""
    app = flask.Flask(__name__, static_folder=None)
    # A site whose name is pointed at this computer still sends that name as the host.
    app.config.update(TRUSTED_HOSTS=[_HOST, "localhost"], MAX_CONTENT_LENGTH=_MAX_REQUEST_BYTES)
    app.before_request(lambda: _admit(token))
    app.after_request(_add_headers)
    app.register_error_handler(exceptions.HTTPException, lambda e: _text(e.description, e.code))
    app.register_error_handler(OpgError, lambda error: _text(str(error), 422))
    app.register_error_handler(OSError, lambda error: _text(str(error), 500))
    _add_routes(app, session, Views(session, token))
    return app


def _add_routes(app: flask.Flask, session: Session, views: Views) -> None:
    def named_study() -> Study:
        study = session.studies.get(flask.request.args.get("study", ""))
        return study or flask.abort(404, "That study is not on this list.")

    @app.get("/")
    def worklist() -> str:
        return views.worklist()

    @app.get("/study")
    def study() -> str:
        return views.study(named_study())

    @app.get("/review")
    def review() -> flask.Response:
        return flask.jsonify(views.review(named_study()))

    @app.post("/review")
    def save() -> tuple[flask.Response, int]:
        study, body = named_study(), flask.request.get_json()
        if not isinstance(body, dict) or "review" not in body:
            flask.abort(400, "That is not a review.")
        try:
            saved = session.save(study, body["review"], body.get("after"))
        except StaleSaveError:
            return flask.jsonify(views.review(study)), 409
        return flask.jsonify(saved_at=saved.saved_at_text), 200

    @app.post("/notation")
    def notation() -> tuple[str, int]:
        if (chosen := flask.request.get_json()) not in NOTATIONS:
            flask.abort(400, "There is no such notation.")
        session.folder.set_notation(chosen)
        return "", 204


def _admit(token: str) -> None:
    request = flask.request
    if request.origin not in (None, f"http://{request.host}"):
        flask.abort(403, "Only opg's own pages may ask.")
    if not hmac.compare_digest(request.args.get("token", "").encode(), token.encode()):
        flask.abort(403, "Open the whole address that `opg review` printed when it last started.")


def _add_headers(response: flask.Response) -> flask.Response:
    response.headers.update(_HEADERS)
    return response


def _text(message: str, status: int) -> flask.Response:
    return flask.Response(message, status, mimetype="text/plain")
