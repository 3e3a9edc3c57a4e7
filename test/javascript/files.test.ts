import { posix } from "node:path";
import { expect, test } from "vitest";
import { folderWith, sandboxWith } from "../sandbox/harness.js";
import { ON_WINDOWS } from "../support/systems.js";

const javascript = sandboxWith({ engine: "quickjs" });
const AsyncFunction = (async () => {}).constructor as FunctionConstructor;

/** Each runs in a folder `d` of its own, in the sandbox and in Node. The sandbox follows Node on Unix. */
test
  .skipIf(ON_WINDOWS)
  .each([
    "await fs.writeFile(d + '/a', '\\ufeffé'); await fs.appendFile(d + '/a', Uint8Array.of(33)); return fs.readFile(d + '/a', 'utf8')",
    "await fs.writeFile(d + '/a', 'aGk=', 'base64'); const b = await fs.readFile(d + '/a'); return [b.length, b[0], String(b), b.toString('hex')]",
    "await fs.writeFile(d + '/a', 'x'.repeat(3e6)); await fs.copyFile(d + '/a', d + '/b'); return (await fs.readFile(d + '/b', { encoding: 'latin1' })).length",
    "await fs.mkdir(d + '/a/b', { recursive: true }); await fs.mkdir(d + '/a', { recursive: true }); await fs.writeFile(d + '/a/c', ''); return (await fs.readdir(d, { recursive: true })).sort()",
    "await fs.mkdir(d + '/b'); await fs.writeFile(d + '/a', ''); return (await fs.readdir(d, { withFileTypes: true })).map((e) => [e.name, e.isFile(), e.isDirectory()])",
    "await fs.writeFile(d + '/a', 'abc'); await fs.rename(d + '/a', d + '/b'); await fs.truncate(d + '/b', 2); const s = await fs.stat(d + '/b'); return [s.size, s.isFile()]",
    "await fs.mkdir(d + '/a/b', { recursive: true }); await fs.rm(d + '/a', { recursive: true }); await fs.rm(d + '/a', { force: true }); return fs.readdir(d)",
    "const f = await fs.open(d + '/a', 'w+'); await f.write('abc'); await f.write('X', 1); const b = new Uint8Array(4); const { bytesRead } = await f.read(b, 1, 3, 0); await f.close(); return [bytesRead, ...b]",
    "const f = await fs.open(d + '/a', 'w'); await f.close(); await f.write('a')",
    "await fs.readFile(d + '/none')",
    "await fs.readFile(d)",
    "await fs.mkdir(d)",
    "await fs.mkdir(d + '/a/b')",
    "await fs.access(d + '/none')",
    "await fs.writeFile(d + '/a', ''); await fs.writeFile(d + '/a', '', { flag: 'wx' })",
    "await fs.writeFile(d + '/a', ''); await fs.readdir(d + '/a')",
    "await fs.mkdir(d + '/a/b', { recursive: true }); await fs.rmdir(d + '/a')",
  ])("node:fs/promises agrees with Node on %s", async (steps) => {
  const code = `try { ${steps} } catch (error) { return error.code }`;
  const expected = await new AsyncFunction("fs", "d", code)(await import("node:fs/promises"), folderWith());
  expect(await javascript.value(`const fs = await import("node:fs/promises"), d = "/tmp"\n${code}`)).toEqual(expected);
});

test("node:path agrees with Node", async () => {
  const paths = ["", ".", "/", "a", "/a/b.tar.gz", "a/../../b/", "/../a//b/.c", "a/b.", "a/.."];
  const code = `input.map((p) => [path.normalize(p), path.dirname(p), path.basename(p, ".gz"), path.extname(p), path.parse(p),
    path.join("x", p), path.resolve("/x", p), path.relative("/a/c", path.resolve("/", p))])`;
  const { output } = await javascript.run(`import * as path from "node:path"\n${code}`, { input: paths });
  expect(output).toEqual(new Function("path", "input", `return ${code}`)(posix, paths));
});
