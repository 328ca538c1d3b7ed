"""Describes the gate schema through asyncpg, which looks up each type that it does not know."""

import asyncio
import os

import asyncpg


async def main() -> None:
    connection = await asyncpg.connect()
    for query in os.environ["PGLAB_GATE_QUERIES"].splitlines():
        statement = await connection.prepare(query)
        for column in statement.get_attributes():
            print("column", column.name, column.type.schema, column.type.name, column.type.kind)
        for row in await statement.fetch():
            print(*row)
    await connection.close()


asyncio.run(main())
