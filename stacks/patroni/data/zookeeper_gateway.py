"""Lets the lab read, watch and write the keys below one path of one ZooKeeper member, over HTTP.

Arguments: the member's address, the port to serve on, and the path.
"""

import importlib
import json
import logging
import socketserver
import sys
import threading
from http.server import BaseHTTPRequestHandler
from typing import Any

PATIENCE = 1.0  # seconds; less than the lab's own

server, port, root = sys.argv[1:]
no_node = importlib.import_module("kazoo.exceptions").NoNodeError
client = importlib.import_module("kazoo.client").KazooClient(
    server, connection_retry={"max_tries": -1, "max_delay": 0.5}
)
changed = threading.Condition()
changes = 0


def on_change(_: object) -> None:
    global changes
    with changed:
        changes += 1
        changed.notify_all()


def walk(path: str, values: dict[str, str]) -> int:
    """Adds the values at and below `path`, watches them, and gives their newest transaction."""
    try:
        data, status = client.get_async(path, on_change).get(timeout=PATIENCE)
        children = client.get_children_async(path, on_change).get(timeout=PATIENCE)
    except no_node:
        return 0
    if data:
        values[path[len(root) :]] = data.decode(errors="replace")
    return int(
        max(status.mzxid, status.pzxid, *(walk(f"{path}/{one}", values) for one in children))
    )


def read(_: Any) -> object:
    before = changes
    values: dict[str, str] = {}
    client.sync_async(root).get(timeout=PATIENCE)
    return {"changes": before, "revision": walk(root.rstrip("/"), values), "values": values}


def watch(request: Any) -> object:
    with changed:
        return [changed.wait_for(lambda: changes != request["changes"], request["seconds"])]


def put(request: Any) -> object:
    path = root + request["key"]
    client.ensure_path_async(path).get(timeout=PATIENCE)
    client.set_async(path, request["value"].encode()).get(timeout=PATIENCE)
    return []


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        action = {"/read": read, "/watch": watch, "/put": put}[self.path]
        answer = json.dumps(action(request)) if client.connected else ""
        self.send_response_only(200 if answer else 503)
        self.end_headers()
        self.wfile.write(answer.encode())


class Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True

    def handle_error(self, *_: object) -> None:
        """The lab takes a closed connection for a failure, and itself hangs up on old watches."""


logging.disable()
client.add_listener(on_change)
client.start_async()
Server(("127.0.0.1", int(port)), Handler).serve_forever(poll_interval=3600)
