import { equal } from "node:assert/strict";
import { mkdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { oneShotExecutor } from "adk-gen";
import { loadPyodide } from "pyodide";
import { inScratchFolder, interleave, timed } from "../measure.js";
import { type Job, runConfined, runStock } from "../python/jobs.js";
import type { Row } from "../report.js";

const CSV_ROWS = 2_000_000;
const FILES = 10_000;
const WRITES = 10_000;
const SOURCE_FILES = 2000;

export async function* suite(): AsyncIterable<Row> {
  yield* await inScratchFolder(async (dir) => {
    const cases = [...csvCases(dir), ...folderCases(dir), searchCase(dir), ...writingCases(), ...valueCases()];
    await using python = oneShotExecutor({
      mounts: { "/data": { from: dir, access: "read-write" } },
      limits: { memoryBytes: 2 ** 29, outputBytes: 2 ** 24 },
    });
    const stock = await loadPyodide();
    stock.mountNodeFS("/data", dir);
    const rows: Row[] = [];
    for (const { what, target, ...job } of cases) {
      const times = await interleave(target ? 5 : 3, {
        ours: () => timed(() => runConfined(python, job)),
        theirs: () => timed(() => runStock(stock, job)),
      });
      rows.push({ what, unit: "ms", ...times, against: "stock Pyodide, warm, on NODEFS", ...(target && { target }) });
    }
    return rows;
  });
}

type Case = Job & Pick<Row, "what" | "target">;

function csvCases(dir: string): Case[] {
  const block = Array.from({ length: 1000 }, (_, n) => `${1000 + n},2024-01-31,north,${n % 10},${"item ".repeat(5)}\n`);
  const file = join(dir, "sales.csv");
  writeFileSync(file, block.join("").repeat(CSV_ROWS / block.length));
  equal(statSync(file).size, 100e6);
  const reading = (how: string, expression: string, expected: number, timesAtMost: number): Case => ({
    what: `Reading a 100 MB CSV from a mount, ${how}`,
    code: `import csv\nwith open(input, newline="") as file:\n    result = ${expression}\nresult`,
    input: "/data/sales.csv",
    expected,
    target: { timesAtMost },
  });
  return [
    reading("with `csv.reader`", "sum(int(row[3]) for row in csv.reader(file))", 4.5 * CSV_ROWS, 1),
    reading("line by line", "sum(1 for line in file)", CSV_ROWS, 1.1),
    reading("in one `read()`", "len(file.read())", 100e6, 2),
  ];
}

function folderCases(dir: string): Case[] {
  mkdirSync(join(dir, "notes"));
  for (let n = 0; n < FILES; n++) writeFileSync(join(dir, "notes", `${n}.txt`), "x");
  return Object.entries({
    Listing: "len(os.listdir(input))",
    Globbing: 'len(glob.glob(f"{input}/**/*.txt", recursive=True))',
    Reading: "sum(len(path.read_text()) for path in pathlib.Path(input).iterdir())",
  }).map(([verb, expression]) => ({
    what: `${verb} 10,000 files in a mount`,
    code: `import glob, os, pathlib\n${expression}`,
    input: "/data/notes",
    expected: FILES,
    ...(verb === "Reading" && { target: { timesAtMost: 2 } }),
  }));
}

/** Folders of ten modules each, of 0.3 to 12 kB, among files of other kinds that the search passes over. */
function searchCase(dir: string): Case {
  for (let n = 0; n < SOURCE_FILES; n++) {
    const folder = join(dir, "source", `package${n % 10}`, `part${n % 200}`);
    mkdirSync(folder, { recursive: true });
    const body = `def step${n}(value):\n    return value + ${n}\n\n`.repeat(8 + ((n * 37) % 280));
    writeFileSync(join(folder, `module${n}.py`), n % 8 === 0 ? `${body}# TODO: check the bounds\n` : body);
    if (n % 3 === 0) writeFileSync(join(folder, `module${n}.json`), '{ "note": "TODO" }');
  }
  return {
    what: "Searching a source tree of 2,000 modules in a mount",
    code: `import os, re
found = 0
for folder, _, names in os.walk(input):
    for name in names:
        if name.endswith(".py"):
            with open(os.path.join(folder, name)) as file:
                found += len(re.findall(r"TODO: \\w+", file.read()))
found`,
    input: "/data/source",
    expected: SOURCE_FILES / 8,
    target: { timesAtMost: 2 },
  };
}

function writingCases(): Case[] {
  return Object.entries({ buffered: "pass", "each flushed": "file.flush()" }).map(([how, after]) => ({
    what: `10,000 small writes to a mount, ${how}`,
    code: `import os
with open(input, "w") as file:
    for n in range(${WRITES}):
        file.write(f"{n:9}\\n")
        ${after}
os.path.getsize(input)`,
    input: "/data/log.txt",
    expected: 10 * WRITES,
    ...(how === "each flushed" && { target: { timesAtMost: 3 } }),
  }));
}

function valueCases(): Case[] {
  const record = (id: number) => ({ id, name: "n".repeat(56), price: id + 0.5, sold: true });
  const records = Array.from({ length: 100_000 }, (_, id) => record(id));
  const making = '[{"id": id, "name": "n" * 56, "price": id + 0.5, "sold": True} for id in range(input)]';
  return [
    { what: "An `input` of 10 MB, in 100,000 records", code: "len(input)", input: records, expected: records.length },
    { what: "An `output` of 10 MB, in 100,000 records", code: making, input: records.length, expected: records },
  ];
}
