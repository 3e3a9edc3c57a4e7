import { existsSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { brotliCompressSync, constants, crc32, gzipSync } from "node:zlib";
import { InMemoryStore, sqliteStore } from "adk-gen";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { folderWith } from "../sandbox/harness.js";
import { replicaOn, secondBuild, turnInProcess } from "../sandbox/replica.js";
import { wheelWith } from "../sandbox/zipped-wheel.js";
import { SESSION, tool } from "../support/agents.js";

const KEY = { appName: "app", ...SESSION };
const OTHER = { sessionId: "other" };
const HAS_X = "'x' in dir()";

const quietly = (output) => ({ output, stderr: "" });
const told = (output, why: string) => ({
  output,
  stderr: expect.stringMatching(`variables were lost, because .*${why}`),
});
const newDatabase = () => join(folderWith(), "sessions.db");

async function durableStore() {
  const store = await sqliteStore(newDatabase());
  onTestFinished(() => store.close());
  return store;
}

/** Gives each save of the sandbox's image to `around`, which decides whether it happens. */
function interceptSaves(store, around) {
  const open = store.openSession.bind(store);
  vi.spyOn(store, "openSession").mockImplementation(async (...args) => {
    const session = await open(...args);
    const save = session.images.save.bind(session.images);
    session.images.save = (name, image, kept) =>
      name === "python" ? around(() => save(name, image, kept), image.layers.slice(kept)) : save(name, image, kept);
    return session;
  });
}

/** Changes the stored image. Unless `edit` returns bytes of its own, the checksums are made to fit. */
async function rewriteImage(store, edit) {
  const session = await store.openSession(KEY, new AbortController().signal);
  const image = await session.images.load("python", undefined);
  const [head, layers] = [JSON.parse(Buffer.from(image.head).toString("utf8", 4)), [...image.layers]];
  const raw = edit(head, layers);
  const bytes = Buffer.from(`....${JSON.stringify({ ...head, checksums: layers.map((layer) => crc32(layer)) })}`);
  bytes.writeUInt32LE(crc32(bytes.subarray(4)));
  const changed = {
    version: "rewritten",
    bases: image.bases,
    head: bytes,
    layers,
    ...(raw?.head || raw?.layers ? raw : {}),
  };
  await session.images.save("python", changed, 0);
  await session.release();
}

describe("replicas", () => {
  test("take alternate turns, with variables, /tmp and open files", async () => {
    const store = await durableStore();
    const [one, two] = [replicaOn(store), replicaOn(store)];
    await one.run("import os, tempfile\nx = 0\nos.mkdir('d'); os.chdir('d')\nf = tempfile.TemporaryFile('w+')");
    for (const replica of [two, one, two])
      await replica.run("x += 1\nf.write(str(x)); f.flush()\nopen(f'n{x}', 'w').write('é')");
    const code = "f.seek(0)\n[x, f.read(), os.listdir('/tmp/d'), open('n2').read()]";
    expect(await one.run(code)).toMatchObject(quietly([3, "123", ["n1", "n2", "n3"], "é"]));
  });

  test("do not give a deleted session's variables to a new one of the same id", async () => {
    const store = await durableStore();
    const [one, two] = [replicaOn(store), replicaOn(store)];
    await one.run("x = 1");
    await two.sessions.delete(SESSION);
    expect(await one.run(HAS_X)).toMatchObject(quietly(false));
  });
});

describe("saving", () => {
  test("happens once a turn, and writes neither old layers, unchanged files nor the base again", async () => {
    const store = await durableStore();
    const written: number[] = [];
    interceptSaves(store, (save, added) => written.push(Buffer.concat(added).length) && save());
    const keep = vi.spyOn(store.bases, "keep");
    await replicaOn(store).turn([{ code: "import os\nx = os.urandom(2**23)" }, { code: "open('f', 'wb').write(x)" }]);
    const keeps = keep.mock.calls.length;
    expect(await replicaOn(store).run("open('f', 'rb').read(9) == x[:9]")).toMatchObject(quietly(true));
    expect(written.map((bytes) => Math.round(bytes / 2 ** 23))).toEqual([2, 0]);
    expect(keep).toHaveBeenCalledTimes(keeps);
  });

  test("keeps the contents of a file from before the last turn, and does not pile up older ones", async () => {
    const store = new InMemoryStore();
    const replica = replicaOn(store);
    for (let turn = 0; turn < 8; turn++) await replica.run("with open('f', 'w') as f: f.truncate(2**23)");
    await rewriteImage(
      store,
      (_, layers) => void expect(Math.round(Buffer.concat(layers).length / 2 ** 23)).toBeOneOf([2, 3]),
    );
  });

  test("does not pile up the small layers that a large session's turns replace", async () => {
    const store = new InMemoryStore();
    const replica = replicaOn(store);
    await replica.run("import os\ncount, kept = 0, os.urandom(2**23)");
    const counts: number[] = [];
    interceptSaves(store, (save, added) => counts.push(added.length) && save());
    for (let turn = 0; turn < 30; turn++) await replica.run("count += 1");
    expect(Math.max(...counts)).toBeLessThanOrEqual(2);
    vi.restoreAllMocks();
    await rewriteImage(store, ({ image }, layers) => void expect(layers.length - image.layers.length).toBeLessThan(3));
    expect(await replicaOn(store).run("count")).toMatchObject(quietly(30));
  });

  test("keeps what a cancelled turn had finished, without the call that was stopped", async () => {
    const store = await durableStore();
    const stop = new AbortController();
    const grants = { functions: [tool("cancel", () => stop.abort())] };
    const calls = [{ code: "x = 1" }, { code: "x = 2\ncancel()\nwhile True: pass" }];
    await expect(replicaOn(store, grants).turn(calls, { signal: stop.signal })).rejects.toThrow("cancelled");
    expect(await replicaOn(store, grants).run("x")).toMatchObject(quietly(1));
  });

  test("that fails is a warning, and the next result says what was lost", async () => {
    const store = new InMemoryStore();
    const replica = replicaOn(store);
    await replica.run("x = 1");
    const warn = vi.spyOn(process, "emitWarning").mockImplementationOnce(() => {});
    interceptSaves(store, (save) => (warn.mock.calls.length > 0 ? save() : Promise.reject(new Error("disk full"))));
    await replica.run("x = 2");
    expect(warn).toHaveBeenCalledWith(expect.stringContaining("disk full"));
    expect(await replica.run("x")).toMatchObject(told(1, "before they were saved"));
    warn.mockRestore();
  });

  test("takes no sibling, rejected or forbidden call for a lost one", async () => {
    const replica = replicaOn(new InMemoryStore());
    await replica.turn([{ code: 1 }]);
    await replica.run("x = 0", { scopes: [] });
    expect(await replica.turn([{ code: "x = 1" }, { code: "x" }])).toMatchObject([quietly(null), quietly(1)]);
  });

  test("records a reset", async () => {
    const store = new InMemoryStore();
    await replicaOn(store).run("x = 1");
    await replicaOn(store).turn([{ code: "import os; os._exit(1)", reset: true }]);
    expect(await replicaOn(store).run(HAS_X)).toMatchObject(quietly(false));
  });
});

test("an evicted session reloads from a durable store, and is told of its loss by the memory store", async () => {
  const afterEviction = async (store) => {
    const replica = replicaOn(store, { limits: { sessions: 1 } });
    await replica.run("x = 1");
    await replica.run("x = 2", OTHER);
    return replicaOn(store).run(HAS_X);
  };
  expect(await afterEviction(await durableStore())).toMatchObject(quietly(true));
  expect(await afterEviction(new InMemoryStore())).toMatchObject(told(false, "most recently used"));
});

test("an image that names no agent, as release 0.1.0 wrote them, is loaded", async () => {
  const store = await durableStore();
  await replicaOn(store).run("x = 1");
  await rewriteImage(store, (head) => void Object.assign(head, { agents: undefined }));
  expect(await replicaOn(store).run("x")).toMatchObject(quietly(1));
});

describe("grants", () => {
  test.each([
    { env: { TOKEN: "new" } },
    { clock: true },
    { functions: [tool("f", () => 1)] },
    { mounts: { "/data": { from: folderWith() } } },
  ])("a change starts the session clean: %#", async (change) => {
    const store = new InMemoryStore();
    await replicaOn(store, { env: { TOKEN: "hunter2" } }).run("x = 1");
    await rewriteImage(store, (head) => void expect(JSON.stringify(head)).not.toContain("hunter2"));
    const replica = replicaOn(store, { env: { TOKEN: "hunter2" }, ...change });
    expect(await replica.run(HAS_X)).toMatchObject(told(false, "grants changed"));
  });

  test("moving a mount's host folder is no change", async () => {
    const store = new InMemoryStore();
    const root = folderWith({ "old/f": "text" });
    await replicaOn(store, { mounts: { "/data": { from: join(root, "old") } } }).run("x = open('/data/f')");
    renameSync(join(root, "old"), join(root, "new"));
    const moved = replicaOn(store, { mounts: { "/data": { from: join(root, "new") } } });
    expect(await moved.run("x.read()")).toMatchObject(quietly("text"));
  });
});

describe("a stored image that cannot be used gives a clean session, and one notice", () => {
  const params = { [constants.BROTLI_PARAM_QUALITY]: 1 };
  const inflatingTo = (bytes: number) => {
    const words = new Int32Array(1 + 3 * Math.floor(bytes / 12)).map((_, index) => (index % 3 === 2 ? 1 : 0));
    return Buffer.concat([brotliCompressSync(words, { params }), Buffer.of(1)]);
  };
  const addLayers = (head, layers, added) => added.map((layer) => head.image.layers.push(layers.push(layer) - 1));

  test.each([
    ["another protocol", "incompatible", (head) => Object.assign(head, { protocol: 0, image: 7 }).image],
    ["an unknown base", "missing or damaged", ({ image }) => image.bases.fill("0".repeat(64))],
    ["a path for a base", "image is damaged", ({ image }) => image.bases.fill("../lib")],
    ["a cut head", "image is damaged", () => ({ head: Buffer.of(1) })],
    ["a changed layer", "image is damaged", (_, layers) => ({ layers: layers.with(-1, Buffer.from("nope")) })],
    ["a layer that is none", "image is damaged", (head, layers) => addLayers(head, layers, [Buffer.alloc(13, 255)])],
    [
      "layers that inflate too far",
      "image is damaged",
      (head, layers) => addLayers(head, layers, Array(9).fill(inflatingTo(2 ** 23))),
    ],
    ["a cycle in /tmp", "image is damaged", ({ image }) => image.files.nodes[0].entries.push({ name: "a", inode: 1 })],
    ["a piece used twice", "image is damaged", ({ image }) => image.layers.push(0)],
    ["no standard input", "image is damaged", ({ image }) => image.files.open.shift()],
  ])("%s", async (_, why, edit) => {
    const store = new InMemoryStore();
    const replica = replicaOn(store, { limits: { memoryBytes: 2 ** 22 } });
    await replica.run("x = 1\nwith open('f', 'w') as f: f.write('text')");
    await rewriteImage(store, edit);
    expect(await replica.run(HAS_X)).toMatchObject(told(false, why));
    expect(await replicaOn(store).run(HAS_X)).toMatchObject(quietly(false));
  });

  test("a base that does not have its hash", async () => {
    const cache = folderWith();
    vi.stubEnv("ADK_GEN_CACHE_DIR", cache);
    const store = await durableStore();
    await replicaOn(store).run("x = 1");
    await rewriteImage(store, ({ image }) => image.bases.fill("0".repeat(64)));
    vi.spyOn(store.bases, "load").mockResolvedValue(gzipSync(Buffer.alloc(16)));
    expect(await replicaOn(store).run(HAS_X)).toMatchObject(told(false, "missing or damaged"));
    expect(readdirSync(join(cache, "stored-bases"))).toEqual([]);
  });
});

test("deleting a session removes its variables and its own subfolder, and nothing that is shared", async () => {
  const [own, shared] = [folderWith(), folderWith()];
  const mounts = {
    "/own": { from: own, access: "read-write" },
    "/shared": { from: shared, access: "read-write", shared: true },
  };
  const replica = replicaOn(new InMemoryStore(), { mounts });
  for (const who of [SESSION, OTHER]) await replica.run("x = [open(f'/{m}/f', 'w') for m in ('own', 'shared')]", who);
  await replica.sessions.delete(SESSION);
  expect([readdirSync(own).length, existsSync(join(shared, "f"))]).toEqual([1, true]);
  const code = `import os\n[${HAS_X}, os.listdir('/own')]`;
  expect(await replica.run(code)).toMatchObject(quietly([false, []]));
  expect(await replica.run(code, OTHER)).toMatchObject(quietly([true, ["f"]]));
});

describe("in other processes", { timeout: 180_000 }, () => {
  test.each([[["x = 2", "die()"]], [["x = 2; die()"]]])(
    "a kill during %j loses only that turn, and says so",
    (codes) => {
      const database = newDatabase();
      turnInProcess(database, ["x = 1"]);
      expect(turnInProcess(database, codes)).toBe("SIGKILL");
      expect(turnInProcess(database, ["x"])).toMatchObject(told(1, "before they were saved"));
      expect(turnInProcess(database, ["x"])).toMatchObject(quietly(1));
    },
  );

  test("a session goes on under another build, with its own library and its packages' imports", () => {
    const database = newDatabase();
    const grants = { packages: [wheelWith("stamp", { "stamp.py": "import os\nmade = os.urandom(8).hex()" })] };
    const { output: made } = turnInProcess(database, ["import stamp\nx = 1\nstamp.made"], { grants });
    const build = secondBuild();
    const code = "import colorsys\nx += 1\n[x, stamp.made, colorsys.rgb_to_hsv(1, 0, 0)]";
    expect(turnInProcess(database, [code], { grants, build })).toMatchObject(quietly([2, made, [0, 1, 1]]));
    expect(turnInProcess(database, [code], { grants })).toMatchObject(quietly([3, made, [0, 1, 1]]));

    const buildFile = join(build, "dist/sandbox/build.json");
    writeFileSync(buildFile, JSON.stringify({ ...JSON.parse(readFileSync(buildFile, "utf8")), wasm: "newer" }));
    expect(turnInProcess(database, [HAS_X], { grants, build })).toMatchObject(told(false, "Pyodide"));
  });
});

test("a transaction that holds a lock in a mount is committed after a restart", () => {
  const [database, grants] = [newDatabase(), { mounts: { "/a": { from: folderWith(), access: "read-write" } } }];
  const begin = "import sqlite3\nc = sqlite3.connect('/a/db')\nc.execute('create table t(x)')";
  turnInProcess(database, [begin, "c.execute('insert into t values (7)').rowcount"], { grants });
  const end = "c.commit()\nsqlite3.connect('/a/db').execute('select x from t').fetchall()";
  expect(turnInProcess(database, [end], { grants })).toMatchObject(quietly([[7]]));
});
