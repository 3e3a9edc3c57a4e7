import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { frameHead, NO_BYTES } from "../../runtime/sandbox/engines/frame.js";
import { FrameReader } from "../../runtime/sandbox/engines/frame-reader.js";
import { type CallPlan, runOnWorker } from "../../runtime/sandbox/engines/wasm/call.js";
import { heapImage, heapImageCodec } from "../../runtime/sandbox/engines/wasm/heap-image.js";
import type { WorkerProcess } from "../../runtime/sandbox/engines/wasm/pool/worker-process.js";
import { LayerReader, LayerWriter } from "../../runtime/sandbox/engines/wasm/worker/layer.js";
import { DiskQuota } from "../../runtime/sandbox/files/disk-quota.js";
import { ERRNO } from "../../runtime/sandbox/files/errno.js";
import { FileSystem, INITIAL_FILES } from "../../runtime/sandbox/files/file-system.js";
import { AT_CURSOR, AT_CWD, OPEN } from "../../runtime/sandbox/files/requests.js";
import { serveFile } from "../../runtime/sandbox/files/serve.js";
import { functionCaller } from "../../runtime/sandbox/functions/host-functions.js";
import { FunctionSources } from "../../runtime/sandbox/functions/offer.js";
import { Switchboard } from "../../runtime/sandbox/functions/switchboard.js";
import { decodeCheckpoint, encodeOnDemand, nextCheckpoint } from "../../runtime/sandbox/images/checkpoint.js";
import { PagedBytes } from "../../runtime/sandbox/memory/paged-bytes.js";
import { contextWith, folderWith } from "./harness.js";

fc.configureGlobal({ seed: 20, numRuns: 300 });

const TMP_ONLY = { folders: new Map(), clock: false, tmpBytes: 4096 };
const json = fc.jsonValue({ maxDepth: 2 }).map((value) => JSON.parse(JSON.stringify(value)));
const edits = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 4 });

function edited(bytes: Uint8Array, changes: [number, number][]) {
  const copy = Buffer.from(bytes);
  for (const [at, byte] of changes) copy[at % copy.length] = byte;
  return copy;
}

describe("a worker's messages", () => {
  const limits = () => ({ messageBytes: 4096, rawBytes: 64 });
  const frames = fc.array(fc.record({ message: fc.record({ kind: json }), bytes: fc.uint8Array() }), { minLength: 1 });
  const streamOf = (sent: { message: unknown; bytes: Uint8Array }[]) =>
    Buffer.concat(sent.flatMap(({ message, bytes }) => [frameHead(message, bytes.length), bytes]));

  /** The frames that arrive, and then the error if there is one. */
  function readInPieces(stream: Buffer, size: number) {
    const [reader, found] = [new FrameReader(), [] as unknown[]];
    try {
      for (let at = 0; at < stream.length; at += size) {
        for (const { message, bytes } of reader.read(stream.subarray(at, at + size), limits)) {
          found.push({ message, bytes: new Uint8Array(bytes) });
        }
      }
    } catch (error) {
      found.push(String(error));
    }
    return found;
  }

  test("arrive whole, however the stream is cut", () => {
    fc.assert(
      fc.property(frames, fc.integer({ min: 1, max: 200 }), (sent, size) => {
        expect(readInPieces(streamOf(sent), size)).toEqual(sent);
      }),
    );
  });

  test("that are damaged read alike however they are cut, and fail only as a bad frame", () => {
    fc.assert(
      fc.property(frames, edits, (sent, changes) => {
        const stream = edited(streamOf(sent), changes);
        const found = readInPieces(stream, stream.length);
        expect(readInPieces(stream, 1)).toEqual(found);
        for (const item of found) if (typeof item === "string") expect(item).toMatch(/^SyntaxError|^Error: a frame/);
      }),
    );
  });

  test("of any shape and order end the call with an outcome inside its limits", async () => {
    const message = fc.record({
      kind: fc.oneof(fc.constantFrom("ready", "loaded", "file", "function", "layer"), fc.constant("result"), json),
      ending: fc.oneof(fc.constantFrom("success", "exception", "timeout"), json),
      detail: json,
      captured: fc.oneof(fc.record({ stdout: json, stderr: fc.string(), stdoutTruncated: json }), json),
      operation: json,
      args: json,
    });
    const bytes = fc.oneof(
      fc.uint8Array(),
      json.map((value) => Buffer.from(JSON.stringify(value))),
    );
    const script = fc.array(fc.record({ message, bytes }), { maxLength: 3 });
    await fc.assert(
      fc.asyncProperty(script, fc.boolean(), fc.json(), async (sent, save, lastWords) => {
        const worker = { alive: true, sendCall() {}, reply() {} } as unknown as WorkerProcess;
        const ctx = contextWith();
        const { known } = new FunctionSources("python", "python", []);
        const functions = new Switchboard(functionCaller(known, "python", {}, ctx), ctx.signal);
        const outcome = runOnWorker(worker, {
          message: { outputBytes: 5, memoryBytes: 1, save } as CallPlan["message"],
          layers: [],
          time: { timeoutMs: 60_000, deadlineMs: 60_000 },
          files: new FileSystem(TMP_ONLY, INITIAL_FILES),
          host: { signal: ctx.signal, functions },
        });
        try {
          for (const frame of sent) worker.listener?.onFrame(frame);
        } catch {
          // A throw ends the worker, as the next line does.
        }
        worker.listener?.onExit("it ended", lastWords);
        const { ending, captured, saved } = await outcome;
        expect(["success", "exception", "crash"]).toContain(ending);
        for (const text of [captured.stdout, captured.stderr]) expect(text).toMatch(/^.{0,5}$/s);
        expect(captured.stdoutTruncated).toBeTypeOf("boolean");
        expect(saved !== undefined).toBe(save && ending !== "crash");
      }),
    );
  });

  test("that ask for files get an error number or an answer, and change nothing outside a writable mount", () => {
    const root = folderWith({ "secret.txt": "secret", "ro/a": "a", "rw/a": "a" });
    const step = fc.constantFrom("..", ".", "", "a", "b", "secret.txt", "ro", "rw", "tmp", "\0");
    const path = fc
      .tuple(fc.constantFrom("", "/", "/ro/", "/rw/", `${root}/`), fc.array(step, { maxLength: 3 }))
      .map(([start, steps]) => start + steps.join("/"));
    const [at, fd] = [fc.constantFrom(AT_CWD, AT_CWD, 3), fc.constantFrom(3, 3, 4, 1, -1)];
    const number = fc.oneof(fc.integer({ min: -2, max: 9 }), fc.maxSafeInteger());
    const flags = fc.subarray<number>(Object.values(OPEN)).map((all) => all.reduce((a, b) => a | b, 0));
    const shapes: Record<string, fc.Arbitrary<unknown>[]> = {
      open: [at, path, fc.oneof(fc.constantFrom(OPEN.readOnly, OPEN.readWrite | OPEN.create), flags)],
      close: [fd],
      duplicate: [fd, number, fc.boolean()],
      read: [fd, number, number],
      write: [fd, number],
      seek: [fd, number, number],
      truncate: [fd, number],
      list: [fd, number],
      makeFolder: [at, path],
      remove: [at, path, fc.boolean()],
      rename: [at, path, at, path],
      changeFolder: [at, path],
    };
    const known = Object.entries(shapes).map(([name, args]) => fc.tuple(fc.constant(name), fc.tuple(...args)));
    const requests = fc.array(fc.oneof(...known, fc.tuple(json, json)), { minLength: 40, maxLength: 60 });
    fc.assert(
      fc.property(requests, (sent) => {
        const folders = new Map([
          ["/ro", { root: join(root, "ro") }],
          ["/rw", { root: join(root, "rw"), quota: new DiskQuota(4096, []) }],
        ]);
        const files = new FileSystem({ ...TMP_ONLY, folders }, INITIAL_FILES);
        for (const [operation, args] of sent) {
          const { message, bytes } = serveFile(files, operation, args, Buffer.from("new"));
          // A fault in the parent's own code would show as EIO.
          expect(message, JSON.stringify([operation, args])).not.toBe(-ERRNO.EIO);
          expect(JSON.stringify(message) + Buffer.from(bytes)).not.toMatch(/^\d+secret/);
        }
        files.finish();
        expect([readdirSync(root), readdirSync(join(root, "ro"))]).toEqual([["ro", "rw", "secret.txt"], ["a"]]);
        expect(["secret.txt", "ro/a"].map((file) => readFileSync(join(root, file), "utf8"))).toEqual(["secret", "a"]);
      }),
    );
  });
});

describe("a layer", () => {
  const WORDS = 64;
  const memory = fc.int32Array({ min: -1, max: 1, minLength: WORDS, maxLength: WORDS });

  function layerOf(before: Int32Array, now: Int32Array) {
    const writer = new LayerWriter();
    writer.addChanges(0, before, now);
    return writer.finish(4 * WORDS);
  }

  test("turns the earlier memory into the later", () => {
    fc.assert(
      fc.property(memory, memory, (before, now) => {
        const restored = before.slice();
        new LayerReader(layerOf(before, now), 4 * WORDS).applyTo(restored, () => {});
        expect(restored).toEqual(now);
      }),
    );
  });

  test("that is damaged is refused, or stays in memory and declares each word that it changes", () => {
    fc.assert(
      fc.property(memory, memory, edits, fc.nat(8), (before, now, changes, cut) => {
        const [restored, declared] = [before.slice(), new Set<number>()];
        try {
          const reader = new LayerReader(edited(layerOf(before, now), changes).subarray(cut), 4 * WORDS);
          reader.applyTo(restored, (start, count) => {
            for (let word = start; word < start + count; word++) declared.add(word);
          });
        } catch (error) {
          expect(String(error)).toMatch(/is damaged|Decompression failed|unexpected end of file/);
        }
        // A word that changed unannounced would be left for the next session.
        expect([...before.keys()].filter((word) => restored[word] !== before[word] && !declared.has(word))).toEqual([]);
        expect([...declared].filter((word) => word < 0 || word >= WORDS)).toEqual([]);
      }),
    );
  });
});

describe("a stored image", () => {
  const owner = {
    codec: heapImageCodec(TMP_ONLY.tmpBytes, { compatibility: () => ({ protocol: 1 }) }),
    grants: "g",
    agents: ["agent"],
  };
  const encode = (state, before?) => encodeOnDemand(nextCheckpoint(state, before).checkpoint, owner);
  const files = new FileSystem(TMP_ONLY, INITIAL_FILES);
  files.makeFolder(AT_CWD, "folder");
  files.write(files.open(AT_CWD, "folder/a", OPEN.readWrite | OPEN.create), AT_CURSOR, Buffer.from("text"));
  const layers = [PagedBytes.of(Uint8Array.of(1, 2))];
  const image = heapImage({
    dependencies: ["0".repeat(64)],
    layers,
    files: files.finish(),
    startedAtMs: 0,
    memoryBytes: 0,
  });
  const stored = encode({ image, loss: undefined, logLength: 2 });
  const decode = (changes: object) => decodeCheckpoint({ ...stored, ...changes }, owner);

  test("with any byte changed is reported as damaged", async () => {
    await fc.assert(
      fc.asyncProperty(fc.nat(stored.layers.length), edits, async (place, changes) => {
        const parts = [stored.head, ...stored.layers];
        const [head, ...layers] = parts.map((part, index) => (index === place ? edited(part, changes) : part));
        fc.pre(!Buffer.concat([head as Uint8Array, ...layers]).equals(Buffer.concat(parts)));
        expect(await decode({ head, layers })).toBe("damaged");
      }),
    );
  });

  test("with any value changed under a good checksum is refused, or gives files that work", async () => {
    const original = Buffer.from(stored.head).subarray(4).toString();
    let values = 0;
    JSON.parse(original, () => values++);
    const value = fc.oneof(fc.nat(4), fc.constantFrom("/tmp", "/tmp/folder", "..", null, true, false), json);
    let accepted = 0;
    await fc.assert(
      fc.asyncProperty(fc.nat(values - 1), value, async (place, replacement) => {
        let seen = 0;
        const text = JSON.stringify(JSON.parse(original, (_, old) => (seen++ === place ? replacement : old)));
        const head = Buffer.from(`0000${text}`);
        head.writeUInt32LE(crc32(text));
        const found = await decode({ head });
        if (typeof found === "string" || !found.image) return;
        accepted++;
        const loaded = new FileSystem(TMP_ONLY, found.image.files);
        const requests = {
          read: [3, 9, 0],
          write: [3, AT_CURSOR],
          list: [3, 9],
          close: [3],
          makeFolder: [AT_CWD, "b"],
        };
        for (const [operation, args] of Object.entries(requests)) {
          expect(serveFile(loaded, operation, args, NO_BYTES).message, operation).not.toBe(-ERRNO.EIO);
        }
        const next = encode({ ...found, image: heapImage({ ...found.image, files: loaded.finish() }) }, found);
        expect(await decode(next)).toBeTypeOf("object");
      }),
      { numRuns: 3000 },
    );
    expect(accepted).toBeGreaterThan(100);
  });
});
