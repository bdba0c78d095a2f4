// The current Lance's side of the table benchmarks, since only npm has that release.
// The commands are those of tables.py, and each prints one result as JSON.
//
//   lance.js prepare VERSION ARROW_FILE OUT
//   lance.js take VERSION PATH ROWS BATCH CALLERS warm|cold CHECKED
//
// take writes the first rows to the Arrow file CHECKED, so that their values can be compared.
const fs = require("node:fs");
const arrow = require("apache-arrow");
const lancedb = require("@lancedb/lancedb");

const WARM_MILLISECONDS = 1000;
const CHECKED_ROWS = 1024;

async function prepare(version, source, out) {
  const db = await lancedb.connect(out, { storageOptions: { new_table_data_storage_version: version } });
  await db.createTable("rows", arrow.tableFromIPC(fs.readFileSync(source)));
  return {};
}

function split(items, size) {
  return Array.from({ length: items.length / size }, (_, i) => items.slice(i * size, (i + 1) * size));
}

function bytesRead() {
  return Number(fs.readFileSync("/proc/self/io", "ascii").match(/^read_bytes: (\d+)/m)[1]);
}

async function take(_version, path, rowsFile, batch, callers, cache, checked) {
  const rows = Array.from(new BigInt64Array(new Uint8Array(fs.readFileSync(rowsFile)).buffer), Number);
  const table = await (await lancedb.connect(path)).openTable("rows");
  const read = async (share) => {
    for (const offsets of split(share, Number(batch))) await table.takeOffsets(offsets).toArrow();
  };
  const limit = await table.countRows();
  for (const start = performance.now(); cache === "warm" && performance.now() - start < WARM_MILLISECONDS; ) {
    await read(Array.from({ length: 16 * batch }, () => Math.floor(Math.random() * limit)));
  }
  const before = bytesRead();
  const start = performance.now();
  await Promise.all(split(rows, rows.length / callers).map(read));
  const seconds = (performance.now() - start) / 1000 / rows.length;
  const readBytes = Math.floor((bytesRead() - before) / rows.length);

  // takeOffsets promises no order, so the rows to compare are read one by one.
  const batches = [];
  for (const row of rows.slice(0, CHECKED_ROWS)) batches.push(...(await table.takeOffsets([row]).toArrow()).batches);
  fs.writeFileSync(checked, arrow.tableToIPC(new arrow.Table(batches), "file"));
  return { seconds, read_bytes: readBytes };
}

const [command, ...args] = process.argv.slice(2);
({ prepare, take })[command](...args).then((result) => console.log(JSON.stringify(result)));
