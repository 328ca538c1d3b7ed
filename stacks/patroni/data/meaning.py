"""Asks a Patroni release's own code what a sealed configuration means.

Reads {"dynamic", "members", "bindir", "postgres", "database"} as JSON. Writes the same meaning in
its plainest form, {"dynamic", "members", "parameters"}, and "notes" on what did not carry over as it
was written. It starts no server and opens no connection.
"""

import ast
import difflib
import importlib
import inspect
import json
import logging
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from copy import deepcopy
from pathlib import Path
from typing import Any
from unittest.mock import MagicMock

Section = dict[str, Any]

HIDDEN = "***"
PARAMETERS = "postgresql.parameters."
DYNAMIC = -1  # in place of a member's number
TIMERS = ("ttl", "loop_wait", "retry_timeout")
SLOTS = ("permanent_replication_slots", "permanent_slots", "slots")

# These say where one machine has things, and who logs in. Nobody expects them in a lab.
OF_ONE_MACHINE = re.compile(
    r"scope|namespace|restapi|ctl|log|postgresql\.(authentication|listen|(connect|proxy)_address"
    r"|\w+_dir|pgpass|database|scope|bin_name|superuser|replication)"
)

patroni = importlib.import_module("patroni")
configuration = importlib.import_module("patroni.config")
utils = importlib.import_module("patroni.utils")
handler = importlib.import_module("patroni.postgresql.config").ConfigHandler
validator = importlib.import_module("patroni.postgresql.validator")


def source(name: str, only_class: str = "") -> list[ast.AST]:
    path = Path(patroni.__path__[0], name)
    tree = ast.parse(path.read_text(encoding="utf-8") if path.exists() else "")
    if not only_class:
        return [tree]
    return [one for one in tree.body if isinstance(one, ast.ClassDef) and one.name == only_class]


def lookups(tree: ast.AST) -> Iterator[tuple[ast.expr, ast.expr]]:
    """Each container and key of `c.get(k)`, `c[k]` and `k in c`."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.args:
            if node.func.attr in ("get", "get_int", "check_mode"):
                yield node.func.value, node.args[0]
        elif isinstance(node, ast.Subscript):
            yield node.value, node.slice
        elif isinstance(node, ast.Compare) and isinstance(node.ops[0], (ast.In, ast.NotIn)):
            yield node.comparators[0], node.left


def strings(tree: ast.AST) -> set[str]:
    return {
        node.value
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant)
        and isinstance(node.value, str)
        and node.value.isidentifier()
    }


def reads(trees: list[ast.AST], container: str) -> set[str]:
    """The keys that this code looks up in a container whose expression ends so."""
    keys: set[str] = set()
    for tree in trees:
        loops = [node for node in ast.walk(tree) if isinstance(node, ast.For)]
        for holder, key in lookups(tree):
            if not re.search(f"({container})$", ast.unparse(holder)):
                continue
            keys |= strings(key)
            for loop in loops if isinstance(key, ast.Name) else []:
                if isinstance(loop.iter, ast.Tuple) and key in ast.walk(loop):
                    keys |= strings(loop.iter)
    return keys


class Keys:
    """The keys that this release reads, by where it reads them."""

    def __init__(self) -> None:
        ha, settings, store = source("ha.py"), source("config.py"), source("dcs/__init__.py")
        shared = source("global_config.py") + source("config.py", "GlobalConfig")
        self.flags = {
            key
            for tree in ha + shared
            for node in ast.walk(tree)
            if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("check_mode")
            for key in strings(node)
        }
        defaults = configuration.Config._Config__DEFAULT_CONFIG
        self.dynamic = (
            (set(defaults) - {"watchdog"})
            | set(getattr(configuration.Config, "_Config__REMAP_KEYS", ()))
            | self.flags
            | reads(shared, r"^self|^self\.__config")
            | reads(source("dcs/__init__.py", "ClusterConfig"), r"^self\.data")
        )
        server = source("postgresql/__init__.py") + source("postgresql/config.py")
        self.postgresql = (
            reads(server + source("postgresql/rewind.py"), r"(^|[._])config")
            | reads(source("postgresql/config.py", "ConfigHandler"), "^self")
            | reads(settings, "pg_config")
            | {"use_slots", "basebackup"}
        )
        daemon = source("__main__.py") + source("daemon.py") + source("request.py")
        self.local = (reads(daemon + settings, r"^(self\.)?config") - self.dynamic) | {
            "postgresql",
            "watchdog",
            "scope",
            "namespace",
            "ctl",
        }
        self.tags = reads(store + daemon, "tags").union(*map(strings, source("tags.py")))
        self.watchdog = {"mode", "safety_margin", "device", "driver"}

    def hint(self, name: str, here: set[str]) -> str:
        """Only for a key that is misplaced or a near miss."""
        places = (
            (here, ""),
            (self.dynamic, " under bootstrap.dcs"),
            (self.postgresql, " under postgresql"),
            (self.local, " at the top of a node's file"),
            (self.tags, " under tags"),
        )
        for keys, place in places:
            if name in keys and keys is not here and name not in ("name", "scope"):
                return f"it is read only{place}"
        for keys, place in places:
            for near in difflib.get_close_matches(name, sorted(keys - {name}), 1, 0.85):
                return f"did you mean '{near}'{place}?"
        return ""


class Server:
    """The lab's PostgreSQL. Without a folder nothing is known of it."""

    def __init__(self, bindir: str, version: str) -> None:
        self.bindir = bindir
        major, minor = (*map(int, re.findall(r"\d+", version)[:2]), 0, 0)[:2]
        self.major, self.version = major * 10000, major * 10000 + minor
        described = self.run("postgres", "--describe-config").stdout if bindir else ""
        self.names = {line.split("\t")[0].lower() for line in described.splitlines()}

    def run(self, program: str, *arguments: str) -> "subprocess.CompletedProcess[str]":
        argv = [os.path.join(self.bindir, program), *arguments]
        return subprocess.run(argv, capture_output=True, text=True, env={}, check=False)

    def has_library(self, name: str) -> bool:
        folder = self.run("pg_config", "--pkglibdir").stdout.strip() if self.bindir else ""
        return bool(folder) and Path(folder, f"{name}.so").exists()

    def refused(self, parameters: Section, folder: str) -> list[str]:
        quoted = {k: str(v).replace("\\", "\\\\").replace("'", "''") for k, v in parameters.items()}
        text = "".join(f"{name} = '{value}'\n" for name, value in quoted.items())
        Path(folder, "postgresql.conf").write_text(text, encoding="utf-8")
        said = self.run("postgres", "-C", "port", "-D", folder).stderr
        return [name.lower() for name in re.findall(r'parameter "([\w.]+)"', said)]


def without_nulls(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return {
        key: {name: slot or {} for name, slot in item.items()}
        if key in SLOTS and isinstance(item, dict)
        else without_nulls(item)
        for key, item in value.items()
        if item is not None
    }


def is_plain(value: Any) -> bool:
    if isinstance(value, (dict, list)):
        return False
    units = (None, "s", "B")
    return utils.parse_bool(value) is not None or any(
        utils.parse_int(value, unit) is not None for unit in units
    )


def is_taken(name: str, value: Any) -> bool:
    """Whether Patroni lets the dynamic configuration give a parameter this value."""
    try:
        return bool(configuration.Config._process_postgresql_parameters({name: value}))
    except (AttributeError, TypeError, ValueError):  # the checks of early releases
        return False


def as_setting(value: Any) -> Any:
    """Patroni would write YAML's booleans as True and False."""
    return ("on" if value else "off") if isinstance(value, bool) else value


class Reading:
    def __init__(self, question: Section, folder: str) -> None:
        self.keys = Keys()
        self.server = Server(question.get("bindir", ""), question.get("postgres", ""))
        self.database = question["database"]
        self.folder = folder
        self.notes: list[Section] = []
        self.dynamic: Section = {}

    def note(self, member: int, key: str, kind: str, text: str = "", yours: Any = "") -> None:
        self.notes.append(
            {"member": member, "key": key, "kind": kind, "text": text, "yours": str(yours)}
        )

    def section(self, member: int, key: str, value: Any) -> Section:
        if value and not isinstance(value, dict):
            self.note(member, key, "refused", "this must be 'key: value' pairs")
        return value if isinstance(value, dict) else {}

    def is_read(self, member: int, prefix: str, name: str, known: set[str]) -> bool:
        if name not in known:
            self.note(member, prefix + name, "ignored", self.keys.hint(name, known))
        return name in known

    def load(self, local: Section) -> Any:
        own = {"authentication": {}, "listen": "0.0.0.0:5432", "data_dir": self.folder}
        whole = {**local, "postgresql": {**local.get("postgresql", {}), **own}}
        os.environ["PATRONI_CONFIGURATION"] = json.dumps(whole)
        return configuration.Config("")

    def read_libraries(self, member: int, key: str, value: str) -> str:
        asked = re.findall(r"[\w-]+", re.sub(r"\$libdir/|\.so\b", "", value))
        present = [name for name in asked if self.server.has_library(name)]
        if present != asked:
            lacking = ", ".join(name for name in asked if name not in present)
            self.note(member, key, "no_library", lacking)
        return ",".join(present)

    def read_value(self, member: int, name: str, value: Any) -> Any:
        """What Patroni writes for a parameter; None if it drops it."""
        key = PARAMETERS + name
        transform = validator.transform_postgresql_parameter_value
        takes_names = len(inspect.signature(transform).parameters) > 3
        names = [self.server.names] if takes_names else []
        written = transform(self.server.version, name, value, *names)
        if written is None and name in self.server.names:
            self.note(member, key, "unreadable", yours=value)
        elif written is None and name in validator.parameters:
            self.note(member, key, "no_parameter")
        elif written is None:
            self.is_read(member, PARAMETERS, name, self.server.names)
        elif str(as_setting(written)).lower() != str(value).lower():
            self.note(member, key, "adjusted", str(written), value)
        elif name in self.refused:
            # A choice that Patroni knows, such as lz4, depends on how PostgreSQL was built.
            is_choice = "Enum" in repr(validator.parameters.get(name))
            kind = "no_choice" if is_choice else "refused"
            self.note(member, key, kind, "PostgreSQL refuses this value", value)
            return None
        return as_setting(written)

    def read_parameter(self, member: int, name: str, value: Any) -> Any:
        key = PARAMETERS + name
        if isinstance(value, (dict, list)):
            self.note(member, key, "refused", "this must be a single value")
        elif value == HIDDEN:
            self.note(member, key, "left_out")
        elif member != DYNAMIC and name in handler.CMDLINE_OPTIONS:
            self.note(member, key, "ignored", "it is read only under bootstrap.dcs")
        elif not is_taken(name, value):
            self.note(member, key, "unreadable", str(handler.CMDLINE_OPTIONS[name][0]), value)
        elif name == "synchronous_standby_names" and self.dynamic.get("synchronous_mode"):
            self.note(member, key, "ignored", "synchronous_mode sets it")
        elif name == "shared_preload_libraries":
            return self.read_libraries(member, key, str(value))
        elif name in handler.CMDLINE_OPTIONS or not self.server.bindir:
            return value
        else:
            return self.read_value(member, name, value)
        return None

    def read_parameters(self, member: int, given: Any) -> Section:
        section = self.section(member, PARAMETERS[:-1], given)
        asked = {name.lower(): as_setting(value) for name, value in section.items()}
        known = {k: v for k, v in asked.items() if k in self.server.names and v != HIDDEN}
        self.refused = self.server.refused(known, self.folder) if known else []
        read = {name: self.read_parameter(member, name, value) for name, value in asked.items()}
        return {name: value for name, value in read.items() if value is not None}

    def read_postgresql(self, member: int, given: Any) -> Section:
        kept: Section = {}
        for name, value in self.section(member, "postgresql", given).items():
            key = f"postgresql.{name}"
            is_method = isinstance(value, dict) and "command" in value
            if name == "parameters":
                kept[name] = self.read_parameters(member, value)
            elif OF_ONE_MACHINE.fullmatch(key) or value in ({}, [], ["basebackup"]):
                continue
            elif name == "use_slots" and member != DYNAMIC:
                self.note(member, key, "ignored", "it is read only under bootstrap.dcs")
            elif is_method or self.is_read(member, "postgresql.", name, self.keys.postgresql):
                if is_plain(value) and name != "pg_rewind":
                    kept[name] = value
                else:
                    self.note(member, key, "left_out")
        return kept

    def read_slot(self, key: str, given: Any) -> Section:
        """The clients have one database, so a logical slot is in that."""
        asked = self.section(DYNAMIC, key, given)
        slot = {name: value for name, value in asked.items() if is_plain(value) or value != HIDDEN}
        slot = {name: value for name, value in slot.items() if not isinstance(value, (dict, list))}
        if "database" in asked:
            slot["database"] = self.database
            self.note(DYNAMIC, f"{key}.database", "replaced", "is the clients' database")
        plugin = asked.get("plugin", "pgoutput")
        if plugin not in ("pgoutput", "test_decoding") and not self.server.has_library(plugin):
            slot["plugin"] = "pgoutput"
            self.note(DYNAMIC, f"{key}.plugin", "no_plugin", "pgoutput")
        return slot

    def read_setting(self, name: str, value: Any) -> Any:
        """One key of the dynamic configuration; None leaves Patroni's default."""
        if name in SLOTS:
            slots = self.section(DYNAMIC, name, value).items()
            return {slot: self.read_slot(f"{name}.{slot}", given) for slot, given in slots} or None
        if name == "ignore_slots":
            return [self.read_slot(name, one) for one in value] if isinstance(value, list) else None
        if name == "standby_cluster":
            if {"host", "port", "restore_command"} & set(self.section(DYNAMIC, name, value)):
                self.note(DYNAMIC, name, "standby_cluster")
        elif not self.load({}).set_dynamic_configuration({name: value}):
            self.note(DYNAMIC, name, "refused", "Patroni needs a whole number here")
        elif name == "synchronous_mode" and str(value).lower() == "quorum":
            return "quorum"
        elif name in self.keys.flags and utils.parse_bool(value) is not None:
            return utils.parse_bool(value)
        elif name not in self.keys.flags and not isinstance(value, bool) and is_plain(value):
            number = utils.parse_int(value, "s" if name.endswith("_ttl") else None)
            if number is not None:
                return number
            self.note(DYNAMIC, name, "unreadable", yours=value)
        else:
            self.note(DYNAMIC, name, "unreadable", "off" * (name in self.keys.flags), value)
        return None

    def read_dynamic(self, given: Section, members: list[Section]) -> None:
        asked = {"ttl": 30, "loop_wait": 10, "retry_timeout": 10, **given}
        if any(member.get("citus") for member in members):
            with_citus = self.load({"citus": {"group": 0, "database": self.database}})
            asked = {**with_citus.get("bootstrap", {}).get("dcs", {}), **asked}
        for name, value in asked.items():
            if name != "postgresql" and self.is_read(DYNAMIC, "", name, self.keys.dynamic):
                self.dynamic[name] = self.read_setting(name, value)
        self.dynamic = without_nulls(self.dynamic)
        self.dynamic["postgresql"] = self.read_postgresql(DYNAMIC, asked.get("postgresql"))
        adjusted = self.effective({})
        for name in TIMERS:
            if self.dynamic.setdefault(name, adjusted[name]) != adjusted[name]:
                self.note(DYNAMIC, name, "adjusted", str(adjusted[name]), self.dynamic[name])
                self.dynamic[name] = adjusted[name]

    def read_tags(self, member: int, given: Any) -> Section:
        tags: Section = {}
        for name, value in self.section(member, "tags", given).items():
            key = f"tags.{name}"
            if not self.is_read(member, "tags.", name, self.keys.tags):
                continue
            if name == "nostream":
                if utils.parse_bool(value):
                    self.note(member, key, "no_stream")
                    tags["nosync"] = True
            elif name == "replicatefrom" and value == HIDDEN:
                self.note(member, key, "left_out")
            elif name == "replicatefrom":
                tags[name] = str(value)
            elif name.endswith("_priority") and utils.parse_int(value) is None:
                self.note(member, key, "unreadable", yours=value)
            elif name.endswith("_priority"):
                tags[name] = utils.parse_int(value)
            else:
                tags.setdefault(name, bool(value))
                if value and not utils.parse_bool(value):
                    self.note(member, key, "unreadable", "true", value)
        # A flag that is off says nothing, unless it overrules a priority.
        has_priority = any(name.endswith("_priority") for name in tags)
        return {name: value for name, value in tags.items() if value is not False or has_priority}

    def read_bootstrap(self, member: int, given: Any) -> list[Any]:
        """The options of initdb that bear on replication and recovery."""
        options: list[Any] = []
        for name, value in self.section(member, "bootstrap", given).items():
            if name == "initdb" and isinstance(value, list):
                options = [
                    one
                    for one in value
                    if one in ("data-checksums", "no-data-checksums")
                    or (isinstance(one, dict) and list(one) == ["wal-segsize"])
                    and is_plain(one["wal-segsize"])
                ]
                if HIDDEN in json.dumps(value):
                    self.note(member, "bootstrap.initdb", "replaced", "has UTF8 and no locale")
            elif value and value != "initdb":
                self.note(member, f"bootstrap.{name}", "left_out")
        if self.server.major < 180000 and "no-data-checksums" in options:
            options.remove("no-data-checksums")
        return [
            one if isinstance(one, str) else {k: str(v) for k, v in one.items()} for one in options
        ]

    def read_member(self, member: int, given: Section) -> Section:
        kept: Section = {}
        for name, value in given.items():
            if name == "name":
                kept[name] = value
            elif name == "zone" or OF_ONE_MACHINE.fullmatch(name):
                continue
            elif name == "postgresql":
                kept[name] = self.read_postgresql(member, value)
            elif name == "tags":
                kept[name] = self.read_tags(member, value)
            elif name == "bootstrap":
                kept[name] = {"initdb": self.read_bootstrap(member, value)}
            elif name == "watchdog":
                section = self.section(member, name, value)
                read = [
                    k for k in section if self.is_read(member, "watchdog.", k, self.keys.watchdog)
                ]
                kept[name] = {k: section[k] for k in read if k in ("mode", "safety_margin")}
            elif self.is_read(member, "", name, self.keys.local):
                if is_plain(value):
                    kept[name] = value
                else:
                    self.note(member, name, "left_out")
        return kept

    def effective(self, local: Section) -> Any:
        config = self.load(local)
        config.set_dynamic_configuration(deepcopy(self.dynamic))
        return config

    def server_parameters(self, local: Section) -> Section:
        """All that Patroni sets on a server, with its defaults and translations."""
        stand_in = MagicMock(CMDLINE_OPTIONS=handler.CMDLINE_OPTIONS, _server_parameters={})
        stand_in._postgresql.major_version = self.server.major or 130000
        section = self.effective(local)["postgresql"]
        written = dict(handler.get_server_parameters(stand_in, section).items())
        for name in ("listen_addresses", "port", "cluster_name", "synchronous_standby_names"):
            written.pop(name, None)
        by_hand = section["parameters"].get("synchronous_standby_names")
        return {**written, **({"synchronous_standby_names": by_hand} if by_hand else {})}

    def fold(self, members: list[Section]) -> Section:
        """Moves what all members agree on into the dynamic configuration, which means the same."""
        sections, servers = [], []
        for member in members:
            own = member.get("postgresql", {})
            section = {**self.dynamic["postgresql"], **own}
            asked = {
                **self.dynamic["postgresql"].get("parameters", {}),
                **own.get("parameters", {}),
            }
            server = self.server_parameters({"postgresql": own})
            if "wal_keep_segments" in asked:
                size = asked.setdefault("wal_keep_size", server["wal_keep_size"])
                key = PARAMETERS + "wal_keep_segments"
                self.note(
                    DYNAMIC, key, "adjusted", f"wal_keep_size {size}", asked["wal_keep_segments"]
                )
            section.pop("parameters", None)
            sections.append(section)
            servers.append(({name: server[name] for name in asked if name in server}, server))
        settings = common(sections)
        parameters = common([asked for asked, _ in servers])
        for member, section, (asked, _) in zip(members, sections, servers):
            member["postgresql"] = without(section, settings)
            if asked != parameters:
                member["postgresql"]["parameters"] = without(asked, parameters)
        self.dynamic["postgresql"] = {"parameters": parameters, **settings}
        return common([server for _, server in servers])


def common(sections: list[Section]) -> Section:
    return {k: v for k, v in sections[0].items() if all(one.get(k) == v for one in sections)}


def without(section: Section, other: Section) -> Section:
    return {name: value for name, value in section.items() if name not in other}


def main() -> None:
    logging.disable()
    for name in [name for name in os.environ if name.startswith("PATRONI_")]:
        del os.environ[name]
    question = json.load(sys.stdin)
    given = [without_nulls(member) for member in question["members"]]
    with tempfile.TemporaryDirectory() as folder:
        reading = Reading(question, folder)
        reading.read_dynamic(without_nulls(question["dynamic"]), given)
        members = [reading.read_member(i, member) for i, member in enumerate(given)]
        parameters = reading.fold(members)
    answer = {"dynamic": reading.dynamic, "members": members, "parameters": parameters}
    json.dump({**answer, "notes": reading.notes}, sys.stdout)


if __name__ == "__main__":
    main()
