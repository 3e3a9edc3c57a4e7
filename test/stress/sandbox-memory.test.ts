import { join } from "node:path";
import { sqliteStore } from "adk-gen";
import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { PagedBytes } from "../../runtime/sandbox/memory/paged-bytes.js";
import { Pager, sharedPager } from "../../runtime/sandbox/memory/pager.js";
import { PAGE_BYTES } from "../../runtime/sandbox/memory/swap-file.js";
import { folderWith, sandboxWith } from "../sandbox/harness.js";
import { replicaOn } from "../sandbox/replica.js";

const MIB = 2 ** 20;

describe("paged bytes", () => {
  const place = fc
    .tuple(fc.nat(3), fc.integer({ min: -3, max: 3 }))
    .map(([page, by]) => Math.max(page * PAGE_BYTES + by, 0));
  const step = fc.record({
    kind: fc.constantFrom("write", "write", "resize", "copy", "page out", "start paging out"),
    at: fc.oneof(place, fc.nat(3 * PAGE_BYTES)),
    length: fc.oneof(fc.integer({ min: 1, max: 9 }), fc.integer({ min: 1, max: 2 * PAGE_BYTES })),
  });

  test("behave as an array does, wherever they lie, and a copy leaves its original as it was", async () => {
    const pager = new Pager(0);
    const property = fc.asyncProperty(fc.array(step, { minLength: 8 }), async (steps) => {
      let [paged, plain] = [new PagedBytes(pager), Buffer.alloc(0)];
      const originals: [PagedBytes, Buffer][] = [];
      for (const [index, { kind, at, length }] of steps.entries()) {
        if (kind === "write") {
          paged.write(at, Buffer.alloc(length, index + 1));
          plain = Buffer.concat([plain], Math.max(plain.length, at + length)).fill(index + 1, at, at + length);
        } else if (kind === "resize") {
          paged.resize(at);
          plain = Buffer.concat([plain], at);
        } else if (kind === "copy") {
          originals.push([paged, plain]);
          paged = paged.copy();
        } else if (kind === "page out") {
          await pager.makeRoom();
          expect(pager.memoryBytes).toBe(0);
        } else {
          void pager.makeRoom();
        }
        expect(plain.subarray(at >> 1, at + length).equals(paged.read(at >> 1, at + length - (at >> 1)))).toBe(true);
      }
      for (const [kept, was] of [...originals, [paged, plain] as const]) {
        expect(Buffer.concat([...kept.chunks()]).equals(was)).toBe(true);
      }
    });
    await fc.assert(property, { seed: 7, numRuns: 60 });
  });

  test("stay in memory while the disk refuses them, which is a warning and stops further growth", async () => {
    const missing = join(folderWith(), "missing");
    for (const name of ["TMPDIR", "TEMP"]) vi.stubEnv(name, missing);
    const warn = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
    onTestFinished(() => void [vi.unstubAllEnvs(), warn.mockRestore()]);
    const pager = new Pager(1);
    const paged = new PagedBytes(pager);
    paged.write(0, Uint8Array.of(1, 2, 3));
    await pager.makeRoom();
    expect([pager.isFull, ...paged.read(0, 9)]).toEqual([true, 1, 2, 3]);
    expect(warn).toHaveBeenCalledWith(expect.stringContaining("cannot be moved from memory to disk"));
  });
});

test("sessions that outgrow the host's share of memory lose nothing", { timeout: 120_000 }, async () => {
  const python = sandboxWith({ mode: "repl" });
  const sessions = ["a", "b", "c"].map((sessionId) => ({ sessionId }));
  const digest = "[crc32(x), crc32(open('f', 'rb').read())]";
  const fill = `import os\nfrom zlib import crc32\nx = os.urandom(2**23)
with open('f', 'wb') as f:
  for n in range(12): f.write(x[n:])\n${digest}`;
  const before = await Promise.all(sessions.map((session) => python.value(fill, session)));
  await sharedPager.makeRoom();
  expect(sharedPager.memoryBytes).toBeLessThanOrEqual(256 * MIB);
  for (const [index, session] of sessions.entries()) {
    await python.failure("with open('f', 'r+b') as f: f.write(b'spoilt')\nos.abort()", session);
    expect(await python.value(digest, session)).toEqual(before[index]);
  }
});

test("/tmp holds a bounded number of files, and a deleted one makes room", async () => {
  const code = `import os
try:
  for n in range(20_000): os.mkdir(str(n))
except OSError as error: reason = error.strerror
os.rmdir('0'); os.mkdir('again')
[n, reason]`;
  expect(await sandboxWith().value(code)).toEqual([10_000, "No space left on device"]);
});

test("a durable store moves one large image of a user at a time, and a small one does not wait for it", async () => {
  const store = await sqliteStore(join(folderWith(), "sessions.db"));
  onTestFinished(() => store.close());
  const [a, b, small] = ["a", "b", "small"].map((sessionId) => ({ sessionId }));
  const first = replicaOn(store);
  for (const session of [a, b]) await first.run("x = 1\nwith open('f', 'w') as f: f.truncate(2**25)", session);
  await first.run("x = 2", small);

  const loading: string[] = [];
  let proceed = () => {};
  const allowed = new Promise<void>((resolve) => {
    proceed = resolve;
  });
  const open = store.openSession.bind(store);
  vi.spyOn(store, "openSession").mockImplementation(async (key, ...rest) => {
    const session = await open(key, ...rest);
    const load = session.images.load.bind(session.images);
    session.images.load = async (name, known) => {
      if (key.sessionId !== "small") await (loading.push(key.sessionId) && allowed);
      return load(name, known);
    };
    return session;
  });
  const second = replicaOn(store);
  const large = Promise.all([second.run("x", a), second.run("x", b)]);
  await vi.waitUntil(() => loading.length > 0, 30_000);
  expect([(await second.run("x", small)).output, loading.length]).toEqual([2, 1]);
  proceed();
  expect(await large).toMatchObject([{ output: 1 }, { output: 1 }]);
});
