// node ask.cjs DATABASE QUERY...: run each query in DuckDB-Wasm, and print their rows as JSON.
const fs = require("node:fs");
const duckdb = require("@duckdb/duckdb-wasm/blocking");

async function main(path, ...queries) {
  const bundles = { eh: { mainModule: require.resolve("@duckdb/duckdb-wasm/dist/duckdb-eh.wasm") } };
  const database = await duckdb.createDuckDB(bundles, new duckdb.VoidLogger(), duckdb.NODE_RUNTIME);
  await database.instantiate();
  database.registerFileBuffer("served.duckdb", fs.readFileSync(path));
  database.open({ path: "served.duckdb", accessMode: duckdb.DuckDBAccessMode.READ_ONLY });
  const connection = database.connect();
  // Stored macros need no extension, so the test downloads none.
  connection.query("SET autoinstall_known_extensions = false; SET autoload_known_extensions = false");
  const answers = queries.map((query) => connection.query(query).toArray());
  console.log(JSON.stringify(answers, (_, value) => (typeof value === "bigint" ? Number(value) : value)));
}

main(...process.argv.slice(2)).catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
