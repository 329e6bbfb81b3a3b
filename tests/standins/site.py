"""A web site on loopback whose pages a test sets, and a resolver that never asks the network."""

import socket
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Answer:
    body: str | bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    endless: bytes = b""  # sent again and again after the body


def redirect(location, **headers):
    return Answer(status=302, headers={"Location": location, **headers})


def resolver(**names):
    """Knows names such as `news` for news.test. Each has a list of addresses, or a function for one."""

    def resolve(host, port, *_):
        if host[0].isdigit() or ":" in host:
            return socket.getaddrinfo(host, port, type=socket.SOCK_STREAM, flags=socket.AI_NUMERICHOST)
        if (addresses := names.get(host.removesuffix(".test"))) is None:
            raise socket.gaierror("no such name")
        addresses = addresses() if callable(addresses) else addresses
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (address, port)) for address in addresses]

    return resolve


class Site(ThreadingHTTPServer):
    """`pages` maps a path to a body, an `Answer`, or a function of the request that gives either."""

    request_queue_size = 64

    def __init__(self, address="127.0.0.1"):
        super().__init__((address, 0), _Handler)
        self.pages = {}
        self.requests = []
        self.connections = 0
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def verify_request(self, *_):
        self.connections += 1
        return True

    def url(self, path="/", host=None):
        return f"http://{host or self.server_address[0]}:{self.server_port}{path}"

    def add(self, path, answer):
        self.pages[path] = answer
        return self.url(path)

    @property
    def paths(self):
        return [request.path for request in self.requests]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(self)
        answer = self.server.pages.get(self.path, Answer(status=404))
        answer = answer(self) if callable(answer) else answer
        with suppress(OSError):
            self._send(answer if isinstance(answer, Answer) else Answer(answer))

    do_POST = do_GET

    def _send(self, answer):
        self.send_response(answer.status)
        for name, value in {"Content-Type": "text/html", **answer.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(answer.body.encode() if isinstance(answer.body, str) else answer.body)
        while answer.endless and not self.server.closing.wait(0.01):
            self.wfile.write(answer.endless)

    def log_message(self, *_):
        pass
