"""Django's own runtests.py, with the settings beside this file."""

import runpy
import sys
from pathlib import Path

import junit_report

labels = junit_report.PARTS
if junit_report.WANTED is not None:
    apps = {name.partition(".")[0] for name in junit_report.WANTED}
    labels = labels or sorted(app for app in apps if Path("source/tests", app).is_dir())
sys.path[:0] = [str(Path("source/tests").absolute()), str(Path("source").absolute())]
sys.argv[1:] = ["--settings=pglab_settings", "--parallel=1", "--keepdb", "--noinput", *labels]
runpy.run_path(str(Path("source/tests/runtests.py").absolute()), run_name="__main__")
