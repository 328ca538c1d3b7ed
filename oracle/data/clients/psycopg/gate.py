"""Describes the gate schema through psycopg, with prepared statements."""

import os

import psycopg

with psycopg.connect(autocommit=True) as connection:
    for query in os.environ["PGLAB_GATE_QUERIES"].splitlines():
        cursor = connection.execute(query, prepare=True)
        for column in cursor.description or []:
            known = connection.adapters.types.get(column.type_code)
            print("column", column.name, known and known.name, *column[2:])
        for row in cursor:
            print(*(bytes(value) if isinstance(value, memoryview) else value for value in row))
