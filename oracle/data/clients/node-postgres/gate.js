// Describes the gate schema through node-postgres, with named statements.
const { Client, types } = require("pg");

const typeNames = new Map(Object.entries(types.builtins).map(([name, oid]) => [oid, name]));

/** The driver reads PGSSLMODE otherwise than libpq does. @returns {boolean | object} */
function tls() {
  const mode = process.env.PGSSLMODE ?? "";
  return mode === "require" ? { rejectUnauthorized: false } : mode.startsWith("verify");
}

/** @returns {Promise<void>} */
async function main() {
  const client = new Client({ ssl: tls() });
  await client.connect();
  for (const [index, text] of process.env.PGLAB_GATE_QUERIES.trim().split("\n").entries()) {
    const result = await client.query({ name: `gate${index}`, text, rowMode: "array" });
    for (const field of result.fields) {
      console.log("column", field.name, typeNames.get(field.dataTypeID), field.dataTypeModifier);
    }
    result.rows.forEach((row) => console.log(JSON.stringify(row)));
  }
  await client.end();
}

main().catch((error) => {
  console.error(error.message);
  process.exit(1);
});
