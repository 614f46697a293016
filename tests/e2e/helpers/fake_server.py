"""An HTTP server on loopback that records requests and can be told to fail."""

from __future__ import annotations

import contextlib
import json
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self
from urllib.parse import parse_qs, urlsplit


@dataclass
class Request:
    method: str
    path: str
    query: dict[str, str]
    headers: dict[str, str]  # The names are in lower case.
    body: bytes


@dataclass
class Reply:
    status: int
    body: Any = None  # Bytes go as they are, and anything else as JSON.
    headers: dict[str, str] = field(default_factory=dict)


@dataclass
class Fault:
    method: str
    path_part: str
    reply: Reply | None
    times: int
    takes_effect: bool
    then: Callable[[], object] | None


class StandIn:
    def __init__(self) -> None:
        self.requests: list[Request] = []
        self._faults: list[Fault] = []
        self._lock = threading.Lock()
        self._server = _Server(self)
        self._thread = threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True)
        self.origin = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()
        self._thread.join()

    def inject(
        self,
        method: str,
        path_part: str,
        reply: Reply | None,
        *,
        times: int = 1,
        takes_effect: bool = False,
        then: Callable[[], object] | None = None,
    ) -> None:
        """Answers the next matching requests with `reply`, or with None drops their connection."""
        self._faults.append(Fault(method, path_part, reply, times, takes_effect, then))

    def answer(self, request: Request) -> Reply | None:
        with self._lock:
            self.requests.append(request)
            for fault in self._faults:
                if fault.times > 0 and fault.method == request.method and fault.path_part in request.path:
                    fault.times -= 1
                    if fault.takes_effect:
                        self._route(request)
                    if fault.then:
                        fault.then()
                    return fault.reply
            return self._route(request)

    def _route(self, request: Request) -> Reply:
        raise NotImplementedError


class _Server(ThreadingHTTPServer):
    def __init__(self, stand_in: StandIn) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.stand_in = stand_in


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def _serve(self) -> None:
        url = urlsplit(self.path)
        query = {key: values[0] for key, values in parse_qs(url.query).items()}
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = self.rfile.read(int(headers.get("content-length", 0)))
        reply = self.server.stand_in.answer(Request(self.command, url.path, query, headers, body))
        if reply is None:
            return
        content = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        for name, value in {"Content-Length": str(len(content)), **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        # A client may refuse a reply part of the way through.
        with contextlib.suppress(ConnectionError):
            self.wfile.write(content)

    do_GET = do_POST = do_PATCH = do_DELETE = _serve

    def log_message(self, *_: Any) -> None:
        pass
