import fc from "fast-check";
import { describe, expect, test } from "vitest";
import type { Heap } from "../../runtime/sandbox/engines/wasm/worker/heap.js";
import { escapedWrites, pythonInProcess } from "./in-process.js";

const LIMIT = 2 ** 30;

/** Between them, these reach each C extension of the interpreter and each kind of system call that fills memory. */
const WORK = {
  objects: "d = {str(n): [n, n / 3, n ** 9] for n in range(30_000)}\nlen(sorted(d.items(), reverse=True))",
  "growing memory": "b = bytearray(40_000_000)\nb[::4093] = b'x' * len(b[::4093])\nlen(b + b[:999])",
  text: "import re, unicodedata\nre.sub(r'\\w+', lambda m: m[0].upper(), unicodedata.normalize('NFD', 'é 字 ' * 9999).encode('gb18030').decode('gb18030'))[:3]",
  numbers:
    "import decimal, cmath, struct, array, random\nstr(decimal.Decimal(2).sqrt()), struct.pack('3d', *array.array('d', [random.random()] * 3)).hex()",
  compression: "import zlib, bz2, lzma\n[len(m.decompress(m.compress(b'abc' * 99_999))) for m in (zlib, bz2, lzma)]",
  hashes:
    "import hashlib\n[hashlib.new(n, b'x' * 9999).hexdigest() for n in ('md5', 'sha3_256', 'blake2b')], hashlib.scrypt(b'a', salt=b'b', n=16, r=8, p=1).hex()",
  formats:
    "import json, pickle, xml.etree.ElementTree as X\nlen(X.fromstring('<a>' + '<b/>' * 999 + '</a>')), json.loads(json.dumps(pickle.loads(pickle.dumps([1.5] * 99))))",
  SQLite:
    "import sqlite3\nc = sqlite3.connect('/work/db')\nc.execute('create table t(a)')\nc.executemany('insert into t values (?)', [(n,) for n in range(9999)])\nc.commit()\nc.execute('select sum(a), random() is null from t').fetchone()",
  files: `import os, select
os.mkdir('/work/d'); os.chdir('/work/d')
with open('f', 'wb') as f: f.write(os.urandom(300_000))
into = bytearray(300_000)
with open('f', 'rb', 0) as f: f.readinto(into), f.seek(5), os.pread(f.fileno(), 70_000, 9), os.fstat(f.fileno()), select.select([f], [], [], 0)
os.getcwd(), [entry.stat().st_size for entry in os.scandir()]`,
  clocks:
    "import time, datetime, zoneinfo\ntime.sleep(0.001), time.monotonic(), time.strftime('%c', time.gmtime()), str(datetime.datetime.now(zoneinfo.ZoneInfo('Asia/Tokyo')))",
  "deep calls": "import json\nlen(json.loads('[' * 1500 + ']' * 1500))",
};

/** An image's layers, once a save has been added to them. */
function saved(heap: Heap, layers: readonly Uint8Array[] = []): Uint8Array[] {
  const added: Uint8Array[] = [];
  let kept = 0;
  heap.save(2 ** 20, (layer, { keptLayers }) => {
    added.push(layer);
    kept = keptLayers;
  });
  return [...layers.slice(0, kept), ...added];
}

/** The two are alike if the longer is zero past the other's end. */
function areAlike(one: Buffer, other: Buffer): boolean {
  const length = Math.max(one.length, other.length);
  return Buffer.concat([one], length).equals(Buffer.concat([other], length));
}

describe("the interpreter's marks", () => {
  const python = pythonInProcess();
  const pristine = Buffer.from(python.memory());

  test.each(Object.entries(WORK))("cover each byte that is changed by %s", (_, code) => {
    const { heap, memory, run } = pythonInProcess();
    run(code, true);
    const spans = heap.interpreter.takeWrites?.();
    expect(spans?.length).toBeGreaterThan(0);
    expect(escapedWrites(pristine, memory(), spans ?? [])).toEqual([]);
  });

  test.each([
    ["a reset", () => python.heap.reset()],
    ["a switch", () => saved(python.heap) && python.heap.load([], LIMIT)],
  ])("leave no byte of a session after %s", (_, end) => {
    python.run([WORK.objects, WORK.compression, WORK["deep calls"]].join("\n"), true);
    end();
    expect(areAlike(python.memory(), pristine)).toBe(true);
  });

  test("leave no byte of a call that was stopped in the middle", () => {
    expect(() => python.run(`${WORK.objects}\nimport os\nos.abort()`, true)).toThrow();
    python.heap.reset();
    expect(areAlike(python.memory(), pristine)).toBe(true);
  });
});

describe("an image", () => {
  const [python, other] = [pythonInProcess(), pythonInProcess()];

  test("gives back the very memory that was saved, through any run of calls and switches", () => {
    const code = fc.constantFrom(
      "count += 1",
      "count += 1",
      "kept.append(random.randbytes(30_000))",
      "kept.append(bytearray(random.randbytes(3_000_000)))",
      "kept and kept.pop(0)",
      "for item in kept[-1:]: item[::5000]",
    );
    const property = fc.property(fc.array(fc.tuple(code, fc.boolean()), { minLength: 6, maxLength: 12 }), (steps) => {
      python.heap.load([], LIMIT);
      python.run("import random\ncount, kept = 0, []", true);
      let layers = saved(python.heap);
      for (const [step, isReloaded] of steps) {
        if (isReloaded) python.heap.load(layers, LIMIT, python.memory().length);
        python.run(`${step}\nNone`);
        layers = saved(python.heap, layers);
      }
      other.heap.load(layers, LIMIT);
      expect(areAlike(other.memory(), python.memory())).toBe(true);
    });
    fc.assert(property, { seed: 20, numRuns: 5 });
  });

  test("of a large session keeps its large layers through many small calls, and gains only one", () => {
    python.heap.load([], LIMIT);
    python.run("import random\ncount, kept = 0, random.randbytes(8_000_000)", true);
    const first = saved(python.heap);
    let layers = first;
    for (let call = 0; call < 100; call++) {
      python.run("count += 1");
      layers = saved(python.heap, layers);
    }
    expect(layers.slice(0, -1).map((layer) => first.indexOf(layer))).toEqual([...first.keys()]);
    other.heap.load(layers, LIMIT);
    expect(other.run("count, len(kept)")).toEqual([100, 8_000_000]);
  });

  test("that is damaged part of the way through leaves nothing behind", () => {
    const { heap, memory } = pythonInProcess();
    const pristine = Buffer.from(memory());
    const layer = Buffer.concat([Buffer.from(Int32Array.of(2 ** 22, 2 ** 21, 1, 7, -1, 1, 7).buffer), Buffer.of(0)]);
    expect(() => heap.load([layer], LIMIT)).toThrow("damaged");
    expect(areAlike(memory(), pristine)).toBe(false);
    heap.reset();
    expect(areAlike(memory(), pristine)).toBe(true);
  });
});
