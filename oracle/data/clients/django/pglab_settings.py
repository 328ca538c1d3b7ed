"""Django's test settings, with the lent database as the default one. The other stays SQLite."""

import os

from test_sqlite import *

NAME = os.environ["PGDATABASE"]
DATABASES = {
    "default": {"ENGINE": "django.db.backends.postgresql", "NAME": NAME, "TEST": {"NAME": NAME}},
    "other": {"ENGINE": "django.db.backends.sqlite3", "TEST": {"DEPENDENCIES": []}},
}
TEST_RUNNER = "pglab_runner.Runner"
