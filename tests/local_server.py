"""An HTTP server on loopback that behaves as the corpora's hosts do."""

import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Server(ThreadingHTTPServer):
    """Serves `files` by path, after a redirect, and honours bounded range requests."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.sent = {}, []  # `sent` has the path and size of every body
        self.status, self.cut, self.ranges = 200, None, True
        self.byte_budget = float("inf")  # once it is spent, every body breaks off

    def bytes_sent(self):
        return sum(size for _, size in self.sent)

    def handle_error(self, request, client_address):
        pass  # a client may hang up once it has what it needs


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if body := self.do_HEAD():
            server = self.server
            body = body[: server.cut if server.bytes_sent() < server.byte_budget else 10]
            server.sent.append((self.path, len(body)))
            self.wfile.write(body)

    def do_HEAD(self):
        if not self.path.startswith("/storage/"):
            return self.reply(302, b"", Location=f"/storage{self.path}")
        if (body := self.server.files.get(self.path.removeprefix("/storage"))) is None:
            return self.reply(404, b"")
        if not (self.server.ranges and "Range" in self.headers):
            return self.reply(self.server.status, body)
        if not (match := re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers["Range"])):
            return self.reply(501, b"")
        first, last = int(match[1]), min(int(match[2]), len(body) - 1)
        headers = {"Content-Range": f"bytes {first}-{last}/{len(body)}"}
        return self.reply(206, body[first : last + 1], **headers)

    def reply(self, status, body, **headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        return body

    def log_message(self, *arguments):
        pass
