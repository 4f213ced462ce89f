"""The few routes of the Hugging Face Hub that a download uses, served on 127.0.0.1."""

import hashlib
import json
from http.server import BaseHTTPRequestHandler
from urllib.parse import urlsplit


class HubHandler(BaseHTTPRequestHandler):
    """`server.commits` maps each commit to its files' contents. The last is `main`."""

    def do_GET(self):
        parts = urlsplit(self.path).path.strip("/").split("/")
        self.server.asked.append(self.path)
        is_api = parts[0] == "api"
        route, revision, *rest = [*parts[4 if is_api else 2 :], "revision", "main"]
        commit = [*self.server.commits][-1] if revision == "main" else revision
        files = self.server.commits.get(commit, {})
        if route == "tree":
            listed = [
                dict(type="file", path=name, size=len(data), oid=hashlib.sha1(data).hexdigest())
                for name, data in files.items()
            ]
            body = json.dumps(listed).encode()
        elif is_api:
            body = json.dumps(dict(id="/".join(parts[2:4]), sha=commit)).encode()
        else:
            body = files.get(rest[0])
        self.send_response(404 if body is None else 200)
        if body is None:
            self.send_header("X-Error-Code", "EntryNotFound")
        self.send_header("X-Repo-Commit", commit)
        self.send_header("ETag", hashlib.sha1(body or b"").hexdigest())
        self.send_header("Content-Length", str(len(body or b"")))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body or b"")

    do_HEAD = do_GET

    def log_message(self, *_):
        pass
