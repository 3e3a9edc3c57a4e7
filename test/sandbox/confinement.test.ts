import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { runInContext } from "node:vm";
import { describe, expect, test, vi } from "vitest";
import { frameHead, NO_BYTES } from "../../runtime/sandbox/engines/frame.js";
import { FrameReader } from "../../runtime/sandbox/engines/frame-reader.js";
import { pyodideBuild } from "../../runtime/sandbox/engines/pyodide/build.js";
import { confinementFlags } from "../../runtime/sandbox/engines/wasm/pool/worker-process.js";
import { sealedImports } from "../../runtime/sandbox/engines/wasm/realm/seal.js";
import { createBareRealm } from "../../runtime/sandbox/engines/wasm/worker/realm.js";
import { ERRNO } from "../../runtime/sandbox/files/errno.js";
import { FileSystem, INITIAL_FILES } from "../../runtime/sandbox/files/file-system.js";
import { serveFile } from "../../runtime/sandbox/files/serve.js";
import { ON_LINUX } from "../support/systems.js";
import { folderWith, sandboxWith } from "./harness.js";

const folder = pyodideBuild().base.program;
const module = new WebAssembly.Module(readFileSync(join(folder, "python.wasm")));

describe("Python", () => {
  const python = sandboxWith();

  test.each(["js", "pyodide", "pyodide_js", "_pyodide_core", "ctypes", "_ctypes"])("cannot import %s", async (name) => {
    expect(await python.failure(`import ${name}`)).toMatch(/^ModuleNotFoundError/);
  });

  test.each(["socket.socket()", "socket.getaddrinfo('localhost', 1)", "subprocess.run(['true'])", "os.fork()"])(
    "gets OSError from %s",
    async (call) => {
      expect(await python.value(`import os, socket, subprocess\ntry: ${call}\nexcept OSError: r = 1\nr`)).toBe(1);
    },
  );

  test("runs no command", async () => {
    expect(await python.value("import os\nos.system('true')")).toBe(-1);
  });
});

describe("each layer by itself", () => {
  test("the seal traps every import that is not allowed", () => {
    const { env } = sealedImports(module, { exit: () => "allowed" }, () => false) as {
      env: Record<string, () => unknown>;
    };
    expect(env.exit?.()).toBe("allowed");
    for (const name of ["raw_call_js", "ffi_call_js", "__syscall_connect"]) expect(env[name]).toThrow(name);
  });

  test("the realm has no Node globals, and makes no code from strings", () => {
    const realm = createBareRealm();
    expect(runInContext("[typeof process, typeof require, typeof fetch].join()", realm)).toBe(
      "undefined,undefined,undefined",
    );
    expect(() => runInContext("this.constructor.constructor('return 1')()", realm)).toThrow(/Code generation/);
  });

  test("a function that the worker hands into the realm is no way out of it", () => {
    const script = `const escape = vm.runInNewContext("(handed) => handed.constructor('return process')()");
      try { escape(() => {}) } catch (error) { console.log(error.name) }`;
    const attempt = (flags) =>
      String(spawnSync(process.execPath, [...flags, "-e", script], { cwd: folder }).stdout).trim();
    expect([attempt([]), attempt(confinementFlags(folder, 2 ** 20))]).toEqual(["", "EvalError"]);
  });

  test("the process cannot read or write other files, start a program or take more memory", () => {
    const other = JSON.stringify(join(folderWith({ file: "text" }), "file"));
    const script = `console.log([
      () => fs.readFileSync(${other}), () => fs.writeFileSync(${other}, ""), () => child_process.spawnSync(process.execPath, ["-v"]),
      () => new WebAssembly.Memory({ initial: 1 }).grow(99),
    ].map((attempt) => { try { attempt() } catch (error) { return error.code ?? error.name } }).join())`;
    const { stdout } = spawnSync(process.execPath, [...confinementFlags(folder, 2 ** 20), "-e", script], {
      cwd: folder,
    });
    expect(String(stdout).trim()).toBe("ERR_ACCESS_DENIED,ERR_ACCESS_DENIED,ERR_ACCESS_DENIED,RangeError");
  });

  test("the parent refuses malformed requests and oversized frames", () => {
    const files = new FileSystem({ folders: new Map(), clock: false, tmpBytes: 0 }, INITIAL_FILES);
    for (const [operation, args] of [
      ["finish", []],
      ["constructor", []],
      ["open", [-100, {}, 0]],
      ["close", null],
    ]) {
      expect(serveFile(files, operation, args, NO_BYTES).message).toBe(-ERRNO.EINVAL);
    }
    const frames = new FrameReader().read(frameHead({}, 100), () => ({ messageBytes: 99, rawBytes: 99 }));
    expect(() => [...frames]).toThrow("too large");
  });
});

describe("workers and their host", () => {
  function host(body: string): string[] {
    const script = `import { pythonTool } from "./runtime/sandbox/tool.ts";
      const ctx = { appName: "a", userId: "u", sessionId: "s", signal: new AbortController().signal };
      const began = { name: "began", description: "", parameters: {}, execute: () => console.log("began") };
      const tool = pythonTool({ name: "python", functions: [began] });
      ${body}`;
    return ["--import", "tsx", "--input-type=module", "-e", script];
  }

  test("an idle tool lets the host exit", () => {
    const body = `tool.warm(); console.log((await tool.execute({ code: "6 * 7" }, ctx)).output.toString())`;
    const { status, stdout } = spawnSync(process.execPath, host(body), { timeout: 25_000, encoding: "utf8" });
    expect([status, stdout]).toEqual([0, "42\n"]);
  });

  test.runIf(ON_LINUX)("a spinning worker ends when its host is killed", async () => {
    const child = spawn(process.execPath, host(`await tool.execute({ code: "began()\\nwhile True: pass" }, ctx)`));
    await once(child.stdout, "data");
    const children = readFileSync(`/proc/${child.pid}/task/${child.pid}/children`, "utf8").trim().split(" ");
    const workers = (): string[] =>
      children.filter((pid) => {
        try {
          return readFileSync(`/proc/${pid}/cmdline`, "utf8").includes("main.cjs");
        } catch {
          return false;
        }
      });
    expect(workers()).toHaveLength(1);
    child.kill("SIGKILL");
    await vi.waitFor(() => expect(workers()).toEqual([]), 10_000);
  });
});
