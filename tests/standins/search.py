"""Strict stand-ins for SearXNG, Serper, Tavily, Brave and the pages that ddgs scrapes, on one loopback port.

    with SearchServer() as server:
        server.results = [Result("https://example.com/a", "Title", "Snippet")]   # or a function of the query
        server.fail("serper", "out_of_credit")                                    # see FAULTS
        SearxNG(server.url("searxng")), Serper(KEY, server.url("serper")), Ddgs(server.url("ddgs"))

Like the real services at their worst, they take filters and then ignore them.
"""

import json
import re
import threading
from collections import Counter
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

KEY = "search-key-0123456789"
DAY = r"\d{4}-\d\d-\d\d"


class Result(NamedTuple):
    url: str
    title: str = "Title"
    snippet: str = "Snippet"
    published: str | None = None


class Request(NamedTuple):
    service: str
    method: str
    path: str
    headers: dict
    fields: dict


class Reply(NamedTuple):
    status: int
    body: object
    headers: dict = {}  # noqa: RUF012


def serper_error(status, message):
    return Reply(status, {"message": message, "statusCode": status})


def tavily_error(status, message, headers=None):
    return Reply(status, {"detail": {"error": message}}, headers or {})


def brave_error(status, code):
    body = {"type": "ErrorResponse", "error": {"status": status, "code": code}}
    return Reply(status, body, {"X-RateLimit-Reset": "1, 1419704"})


def engines_down(reason):
    return Reply(200, {"results": [], "unresponsive_engines": [["brave", reason], ["duckduckgo", reason]]})


HANG_UP = Reply(0, "")
ANYWHERE = {
    "outage": Reply(503, "<html>Service Unavailable</html>"),
    "portal": Reply(200, "<html>Log in to the hotel's network</html>"),
    "hang_up": HANG_UP,
}
FAULTS = {
    "searxng": {
        "throttled": Reply(429, "Too Many Requests"),
        "no_json": Reply(403, "<h1>Forbidden</h1>"),
        "engines_blocked": engines_down("Suspended: CAPTCHA"),
        "no_network": engines_down("HTTP connection error"),
    },
    "serper": {
        "throttled": serper_error(429, "Rate limit exceeded"),
        "out_of_credit": serper_error(400, "Not enough credits"),
        "free_account": serper_error(400, "Query pattern not allowed for free accounts"),
    },
    "tavily": {
        "throttled": tavily_error(429, "Too many requests", {"Retry-After": "60"}),
        "out_of_credit": tavily_error(432, "This request exceeds your plan's set usage limit."),
        "spending_limit": tavily_error(433, "This request exceeds the pay-as-you-go limit."),
    },
    "brave": {
        "throttled": brave_error(429, "RATE_LIMITED"),
        "out_of_credit": brave_error(429, "QUOTA_LIMITED"),
        "spending_limit": brave_error(402, "USAGE_LIMIT_EXCEEDED"),
    },
    "ddgs": {
        "throttled": Reply(202, "<html>Please try again later</html>"),
        "challenge": Reply(200, "<html>Complete the CAPTCHA to go on</html>"),
    },
}


def searxng(request, results):
    if request.path != "/search":
        return Reply(404, "Not found")
    if request.fields.get("format") != "json":
        return Reply(200, "<html>Results</html>")
    if not request.fields.get("q"):
        return Reply(400, {"error": "No query"})
    if request.fields.get("time_range", "day") not in ("day", "week", "month", "year"):
        return Reply(400, {"error": "Invalid value for parameter time_range"})
    if re.search(r"(^| )!!", request.fields["q"]):
        return Reply(302, "", {"Location": "/elsewhere"})
    found = [
        {"url": r.url, "title": r.title, "content": r.snippet, "publishedDate": r.published} for r in results
    ]
    return Reply(200, {"results": found, "answers": [], "unresponsive_engines": []})


def serper(request, results):
    if request.headers.get("x-api-key") != KEY:
        return serper_error(403, "Unauthorized.")
    if (request.method, request.path) != ("POST", "/search") or not request.fields.get("q"):
        return serper_error(400, "Missing query parameter")
    found = [{"link": r.url, "title": r.title, "snippet": r.snippet, "date": r.published} for r in results]
    return Reply(200, {"searchParameters": request.fields, "organic": found[: request.fields.get("num", 10)]})


def tavily(request, results):
    fields = request.fields
    if request.headers.get("authorization") != f"Bearer {KEY}":
        return tavily_error(401, "Unauthorized: missing or invalid API key.")
    if (
        (request.method, request.path) != ("POST", "/search")
        or not 0 < len(fields.get("query", "")) <= 400
        or fields.get("max_results", 5) > 20
        or not re.fullmatch(DAY, fields.get("start_date", "2000-01-01"))
    ):
        return tavily_error(400, "Invalid request")
    found = [
        {"url": r.url, "title": r.title, "content": r.snippet, "published_date": r.published} for r in results
    ]
    return Reply(200, {"query": fields["query"], "results": found[: fields.get("max_results", 5)]})


def brave(request, results):
    fields, text = request.fields, request.fields.get("q", "")
    if request.headers.get("x-subscription-token") != KEY:
        return brave_error(422, "SUBSCRIPTION_TOKEN_INVALID")
    if (
        (request.method, request.path) != ("GET", "/res/v1/web/search")
        or not (0 < len(text) <= 400 and len(text.split()) <= 50)
        or int(fields.get("count", 20)) > 20
        or not re.fullmatch(rf"p[dwmy]|{DAY}to{DAY}", fields.get("freshness", "pd"))
    ):
        return brave_error(422, "VALIDATION")
    found = [
        {"url": r.url, "title": r.title, "description": r.snippet, "page_age": r.published} for r in results
    ]
    return Reply(200, {"type": "search"} | ({"web": {"results": found}} if found else {}))


def ddgs(request, results):
    """DuckDuckGo's and Mojeek's markup. The other engines turn us away."""
    markup = {
        "/html.duckduckgo.com/html/": '<div class="result__body"><h2>{1}</h2><a href="{0}">{2}</a></div>',
        "/www.mojeek.com/search": '<ul class="results"><li><h2><a href="{0}">{1}</a></h2>'
        '<p class="s">{2}</p></li></ul>',
    }.get(request.path)
    if markup is None:
        return Reply(429, "Too Many Requests")
    items = "".join(markup.format(*map(escape, result[:3])) for result in results)
    return Reply(200, f"<html><body>{items or 'No results.'}</body></html>")


SERVICES = {service.__name__: service for service in (searxng, serper, tavily, brave, ddgs)}


class SearchServer:
    def __init__(self):
        self.results = []
        self.requests = []
        self._faults = []
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.socket.listen(256)
        self._server.answer = self._answer

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def url(self, service):
        return f"http://127.0.0.1:{self._server.server_port}/{service}"

    def fail(self, service, fault, times=float("inf"), path=""):
        self._faults.append([times, service, path, (ANYWHERE | FAULTS[service])[fault]])

    @property
    def asked(self):
        return Counter(request.service for request in self.requests)

    def _answer(self, request):
        with self._lock:
            self.requests.append(request)
            for fault in self._faults:
                times, service, path, reply = fault
                if times and service == request.service and path in request.path:
                    fault[0] -= 1
                    return reply
        text = request.fields.get("q") or request.fields.get("query") or ""
        results = self.results(text) if callable(self.results) else self.results
        return SERVICES[request.service](request, results)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        service, slash, path = address.path[1:].partition("/")
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = self.rfile.read(int(headers.get("content-length", 0))).decode()
        is_json = "json" in headers.get("content-type", "")
        fields = json.loads(body) if is_json else dict(parse_qsl(body or address.query))
        reply = self.server.answer(Request(service, self.command, slash + path, headers, fields))
        if reply is not HANG_UP:
            self.send(reply)

    do_POST = do_GET

    def send(self, reply):
        is_text = isinstance(reply.body, str)
        content = (reply.body if is_text else json.dumps(reply.body)).encode()
        kind = "text/html; charset=utf-8" if is_text else "application/json"
        self.send_response(reply.status)
        for name, value in {"Content-Type": kind, "Content-Length": len(content), **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass
