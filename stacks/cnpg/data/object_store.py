"""As much of S3 as Barman Cloud needs to archive and restore WAL: one bucket, and no logins."""

import os
import sys
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, quote, unquote, urlsplit
from xml.sax.saxutils import escape

OBJECTS = Path(sys.argv[2], "objects")
PARTS = Path(sys.argv[2], "parts")


def element(name: str, *inner: str) -> str:
    return f"<{name}>{''.join(inner)}</{name}>"


def listing(prefix: str, delimiter: str) -> str:
    entries: dict[str, str] = {}
    for file in sorted(OBJECTS.iterdir()):
        key = unquote(file.name)
        if not key.startswith(prefix):
            continue
        end = key.find(delimiter, len(prefix)) if delimiter else -1
        if end < 0:
            size = element("Size", str(file.stat().st_size))
            entries[key] = element("Contents", element("Key", escape(key)), size)
        else:
            folder = key[: end + len(delimiter)]
            entries[folder] = element("CommonPrefixes", element("Prefix", escape(folder)))
    return element("ListBucketResult", element("IsTruncated", "false"), *entries.values())


def store(file: Path, contents: bytes) -> None:
    """A reader sees all of it or nothing."""
    draft = PARTS / uuid.uuid4().hex
    draft.write_bytes(contents)
    os.replace(draft, file)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def target(self) -> tuple[str, dict[str, str]]:
        """The object's file name, which is empty for the bucket, and the query."""
        url = urlsplit(self.path)
        key = unquote(url.path).lstrip("/").partition("/")[2]
        return quote(key, safe=""), dict(parse_qsl(url.query, keep_blank_values=True))

    def answer(self, body: bytes = b"", status: int = 200) -> None:
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", '"0"')
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def body(self) -> bytes:
        length = int(self.headers.get("Content-Length", "0"))
        contents = self.rfile.read(length)
        if len(contents) != length:
            raise ConnectionError("the upload was cut short")
        return contents

    def do_GET(self) -> None:
        name, query = self.target()
        if not name:
            self.answer(listing(query.get("prefix", ""), query.get("delimiter", "")).encode())
        elif (OBJECTS / name).is_file():
            self.answer((OBJECTS / name).read_bytes())
        else:
            self.answer(element("Error", element("Code", "NoSuchKey")).encode(), 404)

    def do_HEAD(self) -> None:
        self.do_GET()

    def do_PUT(self) -> None:
        name, query = self.target()
        contents = self.body()
        if "uploadId" in query:
            upload = uuid.UUID(query["uploadId"]).hex
            store(PARTS / f"{upload}.{int(query['partNumber']):05}", contents)
        elif name:
            store(OBJECTS / name, contents)
        self.answer()

    def do_POST(self) -> None:
        name, query = self.target()
        self.body()
        if "uploads" in query:
            upload = element("UploadId", uuid.uuid4().hex)
            self.answer(element("InitiateMultipartUploadResult", upload).encode())
            return
        parts = sorted(PARTS.glob(f"{uuid.UUID(query['uploadId']).hex}.*"))
        if parts:
            store(OBJECTS / name, b"".join(part.read_bytes() for part in parts))
        for part in parts:
            part.unlink()
        self.answer(element("CompleteMultipartUploadResult").encode())


if __name__ == "__main__":
    OBJECTS.mkdir(exist_ok=True)
    PARTS.mkdir(exist_ok=True)
    ThreadingHTTPServer(("", int(sys.argv[1])), Handler).serve_forever()
