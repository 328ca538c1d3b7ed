"""Fetches a driver's source into source/, and what its tests need beside it.

fetch.py wheels REQUIREMENT...          only venv/
fetch.py pypi NAME==RELEASE REQUIREMENT...
fetch.py go MODULE@RELEASE PACKAGE...   with suite.test in each package
fetch.py maven ARTIFACT LAUNCHER        with the jars in source/target/dependency
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
MAVEN = ["mvn", "--batch-mode", "--quiet"]
SOURCE = Path("source")
DOWNLOAD = Path("download")


def run(*argv: str | Path, folder: Path = Path()) -> None:
    if subprocess.run(argv, cwd=folder, check=False).returncode:
        sys.exit(f"{' '.join(map(str, argv))} failed")


def unpack() -> None:
    (archive,) = DOWNLOAD.iterdir()
    SOURCE.mkdir()
    run("tar", "--extract", "--no-same-owner", "--strip-components=1", "-C", SOURCE, "-f", archive)
    shutil.rmtree(DOWNLOAD)


def wheels(*requirements: str) -> None:
    run(sys.executable, "-m", "venv", "--clear", "--without-pip", "venv")
    run(*PIP, "--python=venv/bin/python", "install", "--no-compile", *requirements)


def pypi(source: str, *requirements: str) -> None:
    name = source.partition("==")[0]
    run(*PIP, "download", "--no-deps", "--no-binary", name, "--dest", DOWNLOAD, source)
    unpack()
    wheels(*requirements)


def go(module: str, *packages: str) -> None:
    # Outside the folder, which may be a module itself.
    found = subprocess.check_output(["go", "mod", "download", "-json", module], cwd="/")
    run("cp", "--recursive", "--no-preserve=mode", json.loads(found)["Dir"], SOURCE)
    for package in packages:
        run("go", "test", "-c", "-vet=off", "-o", "suite.test", folder=SOURCE / package)


def maven(artifact: str, launcher: str) -> None:
    run(*MAVEN, "dependency:copy", f"-Dartifact={artifact}", f"-DoutputDirectory={DOWNLOAD}")
    unpack()
    goals = ["test-compile", "dependency:copy-dependencies", "dependency:copy"]
    run(*MAVEN, *goals, f"-Dartifact={launcher}", folder=SOURCE)


for leftover in (SOURCE, DOWNLOAD):
    shutil.rmtree(leftover, ignore_errors=True)
{"wheels": wheels, "pypi": pypi, "go": go, "maven": maven}[sys.argv[1]](*sys.argv[2:])
Path("fetched").touch()
