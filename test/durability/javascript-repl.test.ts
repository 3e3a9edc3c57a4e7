import { cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { BASE_FILES } from "../../runtime/sandbox/engines/quickjs/files.js";
import { hashOfPacked, packFiles } from "../../runtime/sandbox/engines/wasm/base-parts.js";
import { folderWith } from "../sandbox/harness.js";
import { turnInProcess } from "../sandbox/replica.js";

const grants = { engine: "quickjs" };
const BEGIN = `import fs from "node:fs"
  class Counter { #n = 0; next(): number { return ++this.#n } }
  const counter = new Counter(), big = "x".repeat(3e6), gate = Promise.withResolvers()
  const waiting = gate.promise.then((word) => word + counter.next())
  fs.writeFileSync("note", "kept")`;

test("a REPL goes on in another process, with its objects, pending promises and /tmp", () => {
  const database = join(folderWith(), "store.db");
  turnInProcess(database, [BEGIN], { grants });
  const code = 'gate.resolve("n");\n[await waiting, big.length, fs.readFileSync("note", "utf8")]';
  expect(turnInProcess(database, [code], { grants })).toMatchObject({ stderr: "", output: ["n1", 3e6, "kept"] });
  expect(turnInProcess(database, ["const big = counter.next()\nbig"], { grants }).output).toBe(2);
});

test("a REPL goes on under a build with another base, and is told when QuickJS itself has changed", async () => {
  const database = join(folderWith(), "store.db");
  turnInProcess(database, [BEGIN], { grants });
  const build = folderWith();
  for (const path of ["package.json", "dist/index.js", "dist/chunks"])
    cpSync(path, join(build, path), { recursive: true });
  for (const name of ["stamp", "build.json", "quickjs"])
    cpSync(`dist/sandbox/${name}`, join(build, "dist/sandbox", name), { recursive: true });
  symlinkSync(resolve("node_modules"), join(build, "node_modules"), "junction");
  const folder = join(build, "dist/sandbox/quickjs");
  const facts = JSON.parse(readFileSync(join(folder, "build.json"), "utf8"));

  // Nothing could run on this base, so the session must use the one in the store.
  writeFileSync(join(folder, "base.bin"), readFileSync(join(folder, "base.bin")).fill(0));
  const hash = await hashOfPacked(await packFiles(folder, BASE_FILES));
  writeFileSync(join(folder, "build.json"), JSON.stringify({ ...facts, hash }));
  expect(turnInProcess(database, ["counter.next()"], { grants, build })).toMatchObject({ stderr: "", output: 1 });

  cpSync("dist/sandbox/quickjs/base.bin", join(folder, "base.bin"));
  writeFileSync(join(folder, "build.json"), JSON.stringify({ ...facts, wasm: "newer" }));
  expect(turnInProcess(database, ["typeof counter"], { grants, build })).toMatchObject({
    output: "undefined",
    stderr: expect.stringContaining("the version of QuickJS changed"),
  });
});
