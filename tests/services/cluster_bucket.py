"""A bucket in memory, whose requests a test can count and fail."""

import threading
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Self
from urllib.parse import parse_qs, unquote, urlsplit

PAGE_KEYS = 3
NO_KEY = 404, b"<Error><Code>NoSuchKey</Code></Error>"


class Bucket:
    def __init__(self) -> None:
        self.objects: dict[str, bytes] = {}
        self.listings: Counter[str] = Counter()  # By prefix, of those that found something.
        self.fails: Callable[[str, str], bool] = lambda method, key: False
        self.lock = threading.Lock()
        bucket = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def handle(self) -> None:
                with suppress(ConnectionError):
                    super().handle()

            def serve(self) -> None:
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                with bucket.lock:
                    status, answer = bucket.answer(self, body)
                self.send_response_only(status)
                self.send_header("Content-Length", str(len(answer)))
                self.end_headers()
                self.wfile.write(b"" if self.command == "HEAD" else answer)

        for method in ("GET", "HEAD", "PUT", "DELETE"):
            setattr(Handler, f"do_{method}", Handler.serve)
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=self.server.serve_forever, daemon=True).start()
        self.environment = {
            "AWS_ENDPOINT_URL_S3": f"http://127.0.0.1:{self.server.server_port}",
            "AWS_ACCESS_KEY_ID": "any",
            "AWS_SECRET_ACCESS_KEY": "any",
            "AWS_SESSION_TOKEN": "",
        }

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.server.shutdown()
        self.server.server_close()

    def answer(self, request: BaseHTTPRequestHandler, body: bytes) -> tuple[int, bytes]:
        def key_in(path: str) -> str:
            return unquote(path)[1:].partition("/")[2]

        url = urlsplit(request.path)
        key, query = key_in(url.path), {k: v[0] for k, v in parse_qs(url.query).items()}
        if self.fails(request.command, key):
            return 503, b"<Error><Code>SlowDown</Code></Error>"
        if not key:
            return 200, self.page(query["prefix"], query.get("continuation-token", ""))
        if request.command == "DELETE":
            self.objects.pop(key, None)
            return 204, b""
        if source := request.headers["x-amz-copy-source"]:
            self.objects[key] = self.objects[key_in(source)]
            return 200, b"<CopyObjectResult></CopyObjectResult>"
        if request.command == "PUT":
            self.objects[key] = body
            return 200, b""
        if key not in self.objects:
            return NO_KEY
        if wanted := request.headers["Range"]:
            first, last = map(int, wanted.removeprefix("bytes=").split("-"))
            return 206, self.objects[key][first : last + 1]
        return 200, self.objects[key]

    def page(self, prefix: str, after: str) -> bytes:
        keys = sorted(k for k in self.objects if k.rpartition("/")[0] + "/" == prefix and k > after)
        self.listings[prefix] += bool(keys) and not after
        text = "".join(f"<Contents><Key>{key}</Key></Contents>" for key in keys[:PAGE_KEYS])
        text += f"<IsTruncated>{str(len(keys) > PAGE_KEYS).lower()}</IsTruncated>"
        if len(keys) > PAGE_KEYS:
            text += f"<NextContinuationToken>{keys[PAGE_KEYS - 1]}</NextContinuationToken>"
        return f"<ListBucketResult>{text}</ListBucketResult>".encode()
