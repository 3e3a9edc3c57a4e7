import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import type { Tool } from "../../runtime/core/tool.js";
import { mountPathProblem } from "../../runtime/sandbox/grants/mount-paths.js";
import { type PythonToolOptions, pythonTool } from "../../runtime/sandbox/tool.js";
import { folderWith, sandboxWith } from "./harness.js";

const named = (name: string): Tool => ({ name, description: "", parameters: { type: "object" }, execute: () => 1 });

describe("construction", () => {
  test.each<[Partial<PythonToolOptions>, string]>([
    [{ mounts: { "/data": { from: join(folderWith(), "missing") } } }, "does not exist"],
    [{ mounts: { "/lib/x": { from: folderWith() } } }, "/lib"],
    [{ functions: [named("print")] }, "builtin"],
    [{ functions: [named("f"), named("f")] }, "twice"],
    [{ env: { "A=B": "c" } }, '"A=B" cannot name a variable'],
    [{ limits: { timeoutMs: Number.NaN } }, "limits.timeoutMs"],
  ])("bad grants are refused: %#", (grants, problem) => {
    const refusal = expect.objectContaining({ kind: "config", message: expect.stringContaining(problem) });
    expect(() => pythonTool({ name: "python", ...grants })).toThrow(refusal);
  });

  test("a missing read-write folder is created", () => {
    const from = join(folderWith(), "a/b");
    pythonTool({ name: "python", mounts: { "/out": { from, access: "read-write" } } });
    expect(existsSync(from)).toBe(true);
  });

  test("mount paths are absolute, normal, and clear of the interpreter's folders", () => {
    expect(["/data", "/a/b", "/library"].filter((path) => mountPathProblem(path))).toEqual([]);
    expect(["data", "/", "/a/../b", "/a/", "/tmp", "/dev/x"].filter((path) => !mountPathProblem(path))).toEqual([]);
  });

  test("the description states the grants, but no value or host path", () => {
    const from = folderWith();
    const grants = { mounts: { "/data": { from } }, env: { TOKEN: "hunter2" }, functions: [named("count")] };
    const { description } = pythonTool({ name: "python", ...grants });
    for (const part of ["/data (read-only)", "TOKEN", "def count(", "256 MiB"]) expect(description).toContain(part);
    for (const secret of ["hunter2", from]) expect(description).not.toContain(secret);
  });
});

describe("arguments", () => {
  const python = sandboxWith();

  test.each([{ code: 1 }, { timeout_secs: 0 }, { timeout_secs: 31 }, { reset: true }])(
    "%j is rejected",
    async (args) => {
      expect(await python.run("print(1)", args)).toMatchObject({ status: "rejected", stdout: "" });
    },
  );
});

describe("the clock", () => {
  const python = sandboxWith();

  test.each(["time.time()", "time.localtime()", "time.strftime('%Y')", "datetime.now()", "date.today()"])(
    "without a clock, %s raises OSError",
    async (call) => {
      const code = `import time\nfrom datetime import date, datetime\ntry: ${call}\nexcept OSError: r = 'refused'\nr`;
      expect(await python.value(code)).toBe("refused");
    },
  );

  test("without a clock, what only stamps or measures time still works", async () => {
    const code = `import logging, os, time, uuid, zipfile
logging.warning("w"); uuid.uuid1(); uuid.uuid4()
with zipfile.ZipFile("a.zip", "w") as archive: archive.writestr("a", "b")
start = time.monotonic(); time.sleep(0.02)
[time.monotonic() - start > 0.015, os.stat("a.zip").st_mtime]`;
    expect(await python.value(code)).toEqual([true, 946_684_800]);
  });
});
