"""Serving the review site to this machine's user, and to nobody else."""

import logging
import secrets
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from flask import Flask, Response, abort, redirect, request
from werkzeug.exceptions import HTTPException
from werkzeug.serving import make_server
from werkzeug.wrappers import Response as AnyResponse

from deltagrade.errors import InputError
from deltagrade.gradebook import Gradebook
from deltagrade.gradebook.marks import signed
from deltagrade.reporting.feedback.rendering import environment
from deltagrade.reporting.review.actions import Outdated, actions
from deltagrade.reporting.review.markup import markdown
from deltagrade.reporting.review.session import ReviewSession
from deltagrade.reporting.review.views import views
from deltagrade.reporting.review.wording import decision, topic

LOOPBACK = "127.0.0.1"

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
        "frame-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Site(NamedTuple):
    """A running review site."""

    url: str
    launch_url: str
    """Leads to `url`, once. A browser's command line can be read by the machine's other users."""
    session: ReviewSession


@contextmanager
def serving(results: Path, *, port: int = 0, author: str | None = None) -> Iterator[Site]:
    """Serves the review site for a results folder, in a thread, until the block ends."""
    token, ticket = secrets.token_hex(16), secrets.token_hex(16)
    logging.getLogger("werkzeug").setLevel(logging.CRITICAL)  # Its lines would hold the token.
    with Gradebook.open(results) as book, _listening(port) as listener:
        session, port = ReviewSession(book, author), listener.getsockname()[1]
        app = _application(session, token, ticket)
        server = make_server(LOOPBACK, port, app, threaded=True, fd=listener.fileno())
        threading.Thread(target=server.serve_forever, args=[0.1], daemon=True).start()
        try:
            yield Site(f"http://{LOOPBACK}:{port}/{token}/", f"http://{LOOPBACK}:{port}/{ticket}/", session)
        finally:
            server.shutdown()
            session.close()


def _listening(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port))
    except (OSError, OverflowError) as error:
        message = f"Port {port} cannot be used ({error}). Leave --port out to get a free one."
        raise InputError(message) from None


def _application(session: ReviewSession, token: str, ticket: str) -> Flask:
    """The token is part of every address. A cookie would also be sent to this machine's other ports."""
    app = Flask(__name__, static_url_path=f"/{token}/static")
    app.config.update(TRUSTED_HOSTS=[LOOPBACK, "localhost"], MAX_CONTENT_LENGTH=2**20)
    templates = environment("deltagrade.reporting.review")
    templates.filters |= {"topic": topic, "decision": decision, "markdown": markdown, "signed": signed}
    app.extensions |= {"session": session, "templates": templates}
    app.register_blueprint(views, url_prefix=f"/{token}")
    app.register_blueprint(actions, url_prefix=f"/{token}")
    unused = threading.Lock()

    @app.before_request
    def admit() -> AnyResponse | None:
        origin = request.host_url.rstrip("/")  # Refuses any host but the trusted ones.
        given = request.path[1:].partition("/")[0].encode()
        if secrets.compare_digest(given, ticket.encode()) and unused.acquire(blocking=False):
            return redirect(f"/{token}/")
        if not secrets.compare_digest(given, token.encode()):
            abort(403, "Open the address that `deltagrade review` printed. It is new each time.")
        if request.method not in ("GET", "HEAD") and request.origin != origin:
            abort(403, "Changes are accepted only from the review page itself.")
        return None

    @app.get(f"/{token}/page.css")
    def shared_style() -> Response:
        style = files("deltagrade.reporting.feedback") / "templates/page.css"
        return Response(style.read_bytes(), mimetype="text/css")

    @app.after_request
    def protect(response: Response) -> Response:
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    @app.errorhandler(HTTPException)
    def refused(error: HTTPException) -> Response:
        return Response(error.description, error.code, mimetype="text/plain")

    @app.errorhandler(InputError)
    def explained(error: InputError) -> Response:
        if isinstance(error, Outdated):
            return Response(str(error), 409, {"Version": error.version}, mimetype="text/plain")
        return Response(str(error), 400, mimetype="text/plain")

    return app
