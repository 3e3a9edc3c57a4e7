import { execFileSync, spawn, spawnSync } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { chmodSync, cpSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { findBubblewrap, findInstallation } from "../../runtime/sandbox/engines/native/installation.js";
import { folderWith } from "../sandbox/harness.js";
import { nativeWith, processesWith } from "./native-sandbox.js";

const [bubblewrap, { executable }] = [findBubblewrap(), await findInstallation()];

afterEach(() => void vi.unstubAllEnvs());

/** A folder for PATH. Each program is a link to a path, or else a shell script. */
function programs(wanted: Record<string, string>): string {
  const folder = folderWith();
  for (const [name, body] of Object.entries(wanted)) {
    if (body.startsWith("/")) symlinkSync(body, join(folder, name));
    else writeFileSync(join(folder, name), `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  }
  return folder;
}

/** A host that prints the result of one REPL call, and never closes its executor. */
const host = (code: string, grants = {}) => [
  "--input-type=module",
  "-e",
  `import { replExecutor } from "./dist/index.js";
const python = replExecutor({ engine: "native", clock: true, ...${JSON.stringify(grants)} });
console.log(JSON.stringify(await python.execute({ code: ${JSON.stringify(code)} })));`,
];

test.each([
  [{ python3: executable }, /no bwrap on PATH; install it/],
  [{ bwrap: bubblewrap }, /no python3 on PATH; install CPython 3.10 or later, or set ADK_GEN_PYTHON/],
  [{ bwrap: bubblewrap, python3: `echo '{"version": [3, 9]}'` }, /Python 3.9, which is too old/],
  [{ bwrap: bubblewrap, python3: "exit 1" }, /cannot run this machine's Python/],
])("it refuses to start, and says what to do: %#", async (wanted, advice) => {
  vi.stubEnv("ADK_GEN_PYTHON", undefined);
  vi.stubEnv("PATH", programs(wanted));
  expect(await nativeWith().failure("1")).toMatch(advice);
});

test("it refuses to start where user namespaces are restricted", () => {
  const restricted = ["--unshare-user", "--disable-userns", "--dev-bind", "/", "/", process.execPath];
  const { status, stderr } = JSON.parse(execFileSync(bubblewrap, [...restricted, ...host("1")], { encoding: "utf8" }));
  expect([status, stderr]).toEqual([
    "failed",
    expect.stringMatching(/user namespaces are restricted.*Ubuntu 24.04.*Docker/),
  ]);
});

test("ADK_GEN_PYTHON may name a virtual environment, whose packages are not granted", async () => {
  const folder = folderWith();
  execFileSync(executable, ["-m", "venv", "--without-pip", folder]);
  vi.stubEnv("ADK_GEN_PYTHON", join(folder, "bin/python"));
  expect(await nativeWith().value(`import os\nos.path.exists("${folder}")`)).toBe(false);
});

test("it confines for a user who is not root, and an idle session lets the host end", () => {
  const [cwd, out] = [folderWith({ "package.json": '{ "type": "module" }' }), folderWith()];
  const isWanted = (path: string) => !/dist\/(types|playground)|\.(wasm|bin|zip)$/.test(path);
  cpSync("dist", join(cwd, "dist"), { recursive: true, filter: isWanted });
  for (const folder of [cwd, out]) chmodSync(folder, 0o777);
  const user = process.getuid() === 0 ? { uid: 65534, gid: 65534, env: { PATH: "/usr/bin:/bin" } } : {};
  const code =
    "import os\nopen('/out/f', 'w').write('x')\n[os.path.exists('/host'), 'CapEff:\\t' + '0' * 16 in open('/proc/self/status').read()]";
  const args = host(code, { mounts: { "/out": { from: out, access: "read-write" } } });
  const { stdout, stderr, status } = spawnSync(process.execPath, args, {
    cwd,
    encoding: "utf8",
    timeout: 30_000,
    ...user,
  });
  expect([status, stderr]).toEqual([0, ""]);
  expect(JSON.parse(stdout)).toMatchObject({ stderr: "", output: [false, true] });
  expect(statSync(join(out, "f")).uid).not.toBe(0);
});

test("no process outlives a host that is killed", async () => {
  const fraction = String(randomInt(1e9));
  const code = `import subprocess\nsubprocess.run(['sleep', '30.' + '${fraction}'], start_new_session=True)`;
  const child = spawn(process.execPath, host(code), { stdio: "ignore" });
  await vi.waitFor(() => expect(processesWith(`30.${fraction}`)).toHaveLength(1), 20_000);
  child.kill("SIGKILL");
  await once(child, "exit");
  await vi.waitFor(() => expect(processesWith(`30.${fraction}`)).toEqual([]), 5000);
});
