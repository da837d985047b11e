"""The review page's HTTP server, on loopback. Every path begins with a secret token."""

import base64
import contextlib
import hashlib
import json
import logging
import mimetypes
import re
import secrets
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from socketserver import TCPServer
from typing import Any

import msgspec

from chartlocal.errors import ChartlocalError
from chartlocal.files import hash_json
from chartlocal.report.page import (
    APP_DIRECTORY,
    ENTRY_SCRIPT,
    PAGE_NAME,
    SERVED_IMPORT_MAP,
    render_page,
)
from chartlocal.review import requests
from chartlocal.review.errors import NotFoundError, StaleRevisionError
from chartlocal.review.service import JsonObject, ReviewService

log = logging.getLogger(__name__)

HOST = "127.0.0.1"
DYNAMIC_PORTS = range(49152, 65536)
LOOPBACK_HOST_HEADER = re.compile(r"(127\.0\.0\.1|localhost):\d+")
"""Any port, since a tunnel may change it."""
CHART_ROUTE = re.compile(r"report/charts/(?P<key>[0-9a-f]+)(?P<suffix>\.js|\.png|\.jpg)")
APP_ROUTE = re.compile(r"report/app/(?P<path>(?:\w+/)?[\w-]+(?P<suffix>\.js|\.css))")
MAX_REQUEST_BYTES = 100_000_000
POST_ROUTES: dict[str, tuple[type, Callable[[ReviewService, Any], JsonObject]]] = {
    "save": (requests.SaveRequest, ReviewService.save_chart),
    "detect": (requests.ChartRequest, ReviewService.detect_marks),
    "measure": (requests.MeasureRequest, ReviewService.measure_chart),
    "page": (requests.PageRequest, ReviewService.describe_page),
    "region": (requests.RegionRequest, ReviewService.save_region),
}
INLINE_SCRIPT_HASHES = " ".join(
    f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
    for script in (SERVED_IMPORT_MAP, ENTRY_SCRIPT)
)
RESPONSE_HEADERS = {
    "Content-Security-Policy": f"default-src 'self'; script-src 'self' {INLINE_SCRIPT_HASHES}; "
    "img-src 'self' data:; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}

type Response = tuple[bytes, str]
"""The content, and the file suffix that gives its type."""


class InvalidRequestError(ChartlocalError):
    """The body of a request does not match its schema."""


ERROR_STATUSES: dict[type[Exception], HTTPStatus] = {
    InvalidRequestError: HTTPStatus.BAD_REQUEST,
    NotFoundError: HTTPStatus.NOT_FOUND,
    StaleRevisionError: HTTPStatus.CONFLICT,
}


class ReviewServer(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, run_directory: Path, port: int | None = None) -> None:
        self.service, self.token = ReviewService(run_directory), secrets.token_urlsafe(24)
        self.run_id = hash_json(str(self.service.root))[:16]
        self._port = port
        super().__init__((HOST, port or 0), RequestHandler)
        self.url = f"http://{HOST}:{self.server_address[1]}/{self.token}/"

    def server_bind(self) -> None:
        """Prefer one port per run: the browser keeps unsaved changes by origin.

        `HTTPServer.server_bind` is skipped, since it makes a DNS lookup.
        """
        if not self._port:
            with contextlib.suppress(OSError):
                self.server_address = HOST, DYNAMIC_PORTS[int(self.run_id, 16) % len(DYNAMIC_PORTS)]
                return TCPServer.server_bind(self)
            self.server_address = HOST, 0
        return TCPServer.server_bind(self)


class RequestHandler(BaseHTTPRequestHandler):
    server: ReviewServer

    def do_GET(self) -> None:
        self._handle_request(self._get_resource)

    def do_POST(self) -> None:
        self._handle_request(self._run_operation)

    def log_message(self, format: str, *args: Any) -> None:
        """Log no requests, since their paths contain the token."""

    def _handle_request(self, respond: Callable[[str], Response]) -> None:
        token, _, route = self.path.partition("?")[0].removeprefix("/").partition("/")
        if not self._is_authorized(token):
            message = "open the address that `chartlocal review` printed"
            self._send_message(HTTPStatus.FORBIDDEN, message)
            return
        try:
            content, suffix = respond(route)
        except (ChartlocalError, OSError) as error:
            status = ERROR_STATUSES.get(type(error), HTTPStatus.UNPROCESSABLE_CONTENT)
            self._send_message(status, str(error))
        except Exception as error:
            log.exception("internal error in %s /%s", self.command, route)
            self._send_message(HTTPStatus.INTERNAL_SERVER_ERROR, f"internal error: {error!r}")
        else:
            self._send_response(HTTPStatus.OK, content, suffix)

    def _is_authorized(self, token: str) -> bool:
        host = self.headers["Host"] or ""
        return (
            bool(LOOPBACK_HOST_HEADER.fullmatch(host))
            and self.headers["Origin"] in (None, f"http://{host}")
            and secrets.compare_digest(token.encode(), self.server.token.encode())
        )

    def _get_resource(self, route: str) -> Response:
        service = self.server.service
        if route in ("", PAGE_NAME):
            return render_page(SERVED_IMPORT_MAP, self.server.run_id).encode(), ".html"
        if route == "report/index.js":
            return service.read_index(), ".js"
        if match := CHART_ROUTE.fullmatch(route):
            if match["suffix"] == ".js":
                return service.build_chart_script(match["key"]).encode(), ".js"
            return service.read_image(match["key"], match["suffix"]), match["suffix"]
        if (match := APP_ROUTE.fullmatch(route)) and (
            path := APP_DIRECTORY / match["path"]
        ).is_file():
            return path.read_bytes(), match["suffix"]
        raise NotFoundError(f"there is no file /{route}")

    def _run_operation(self, route: str) -> Response:
        if route not in POST_ROUTES:
            raise NotFoundError(f"there is no operation /{route}")
        schema, operation = POST_ROUTES[route]
        try:
            length = int(self.headers["Content-Length"] or 0)
            if not 0 <= length <= MAX_REQUEST_BYTES:
                raise ValueError(f"Content-Length must be at most {MAX_REQUEST_BYTES}")
            # msgspec's decoder rejects the lone surrogates of file names that are not UTF-8.
            request: Any = msgspec.convert(json.loads(self.rfile.read(length)), schema)
        except (ValueError, msgspec.ValidationError) as error:
            raise InvalidRequestError(f"invalid request to /{route}: {error}") from error
        return json.dumps(operation(self.server.service, request)).encode(), ".json"

    def _send_message(self, status: HTTPStatus, message: str) -> None:
        self._send_response(status, message.encode(errors="replace"), ".txt")

    def _send_response(self, status: HTTPStatus, content: bytes, suffix: str) -> None:
        content_type = mimetypes.types_map[suffix]
        if content_type.startswith("text/"):
            content_type += "; charset=utf-8"
        headers = {"Content-Type": content_type, "Content-Length": str(len(content))}
        with contextlib.suppress(ConnectionError):  # the page has cancelled the request
            self.send_response(status)
            for name, value in (RESPONSE_HEADERS | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)
