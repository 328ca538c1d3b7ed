"""Walks pgAdmin's browser tree below the gate schema, and prints each object's SQL tab.

pgAdmin runs in this process, in desktop mode, and listens on nothing.
"""

import builtins
import contextlib
import os
import sys
import sysconfig
import tempfile
from pathlib import Path

GROUP = 1
# Their children go by other ids than their own.
LEAVES = {"partition", "trigger"}


def start(folder: str) -> object:
    settings = {
        "DATA_DIR": folder,
        "SERVER_MODE": False,
        "MASTER_PASSWORD_REQUIRED": False,
        "USE_OS_SECRET_STORAGE": False,
        "UPGRADE_CHECK_ENABLED": False,
        "WTF_CSRF_ENABLED": False,
    }
    path = Path(folder, "settings.py")
    path.write_text("".join(f"{key} = {value!r}\n" for key, value in settings.items()))
    os.environ["CONFIG_DISTRO_FILE_PATH"] = str(path)
    builtins.SERVER_MODE = False
    sys.path.insert(0, str(Path(sysconfig.get_path("purelib"), "pgadmin4")))
    with contextlib.redirect_stdout(sys.stderr):
        from pgAdmin4 import app
    return app.test_client()


def ask(kind: str, command: str, ids: list[object], **request: object) -> object:
    path = f"/browser/{kind}/{command}/" + "/".join(map(str, ids))
    reply = browser.open(path, **request)
    if reply.status_code != 200:
        sys.exit(f"{command} of {kind}: {(reply.json or {}).get('errormsg', reply.status)}")
    return reply.json


def find(kind: str, parents: list[object], label: str) -> list[object]:
    nodes = ask(kind, "nodes", [*parents, ""])["data"]
    return [*parents, next(node["_id"] for node in nodes if node["label"] == label)]


def walk(kind: str, ids: list[object]) -> None:
    for group in ask(kind, "children", ids)["data"]:
        nodes = ask(group["_type"].removeprefix("coll-"), "nodes", [*ids, ""])["data"]
        for node in sorted(nodes, key=lambda node: node["label"]):
            own = [*ids, node["_id"]]
            print("==", node["_type"], node["label"])
            print(ask(node["_type"], "sql", own))
            if node["inode"] and node["_type"] not in LEAVES:
                walk(node["_type"], own)


with tempfile.TemporaryDirectory() as data:
    browser = start(data)
    login = {"host": "PGHOST", "port": "PGPORT", "username": "PGUSER", "db": "PGDATABASE"}
    form = {key: os.environ[variable] for key, variable in login.items()}
    form |= {"name": "gate", "connect_now": True, "password": os.environ.get("PGPASSWORD")}
    form["connection_params"] = {"sslmode": os.environ.get("PGSSLMODE", "prefer")}
    server = ask("server", "obj", [GROUP, ""], method="POST", json=form)["node"]["_id"]
    database = find("database", [GROUP, server], form["db"])
    ask("database", "connect", database, method="POST")
    walk("schema", find("schema", database, "gate"))
