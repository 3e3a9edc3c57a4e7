import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, cpSync, existsSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { basename, join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { functionTool, pythonTool } from "adk-gen";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { guestRequest } from "../../runtime/sandbox/engines/guest-request.js";
import { type Enclosure, enclose } from "../../runtime/sandbox/engines/native/bubblewrap.js";
import { Cell } from "../../runtime/sandbox/engines/native/cell.js";
import { findBubblewrap, findInstallation } from "../../runtime/sandbox/engines/native/installation.js";
import { perform } from "../../runtime/sandbox/engines/native/task.js";
import { Template } from "../../runtime/sandbox/engines/native/template.js";
import { checkGrants } from "../../runtime/sandbox/grants/checked-grants.js";
import { folderWith } from "../sandbox/harness.js";
import { ATTEMPT, NATIVE, nativeWith } from "./native-sandbox.js";

const GUEST = resolve("dist/sandbox/native");
const software = { bubblewrap: findBubblewrap(), python: await findInstallation(), site: undefined, guest: GUEST };

async function listener(path?: string) {
  const server = createServer((socket) => socket.destroy());
  await once(path ? server.listen(path) : server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return server;
}

/** Runs code in a cell of a template of its own. */
async function valueIn(enclosure: Enclosure, code: string, folders = new Map()) {
  const template = new Template(enclosure);
  onTestFinished(() => template.close());
  const grants = checkGrants("python", NATIVE);
  const cell = new Cell(await template.cell(), grants, folders);
  cell.furnish(template, false);
  const request = guestRequest({ code, input: undefined, timeoutMs: 9000, keepsState: false }, grants, true);
  const host = { signal: new AbortController().signal };
  const { output, captured } = await perform(cell, {
    kind: "run",
    request,
    time: grants.limits,
    ...grants.limits,
    host,
  });
  expect(captured.stderr).toBe("");
  return output;
}

test("a template keeps no module that would lose a thread, or share a pipe or memory among sessions", async () => {
  const site = folderWith({
    "broken.py": "raise ValueError",
    "calm.py": "source = open(__file__)",
    "mapped.py": "import mmap\nmemory = mmap.mmap(-1, 4096)",
    "piped.py": "import os\nends = os.pipe()",
    "shared.py": "import mmap\nmemory = mmap.mmap.__base__(-1, 4096)",
    "threaded.py": "import threading, time\nthreading.Thread(target=time.sleep, args=[9], daemon=True).start()",
  });
  const code = `import sys
kept = [name for name in "broken calm mapped piped shared threaded".split() if name in sys.modules]
import calm, mapped, piped, threaded
[kept, calm.source.read(6)]`;
  expect(await valueIn({ ...software, site, roots: [] }, code)).toEqual([["calm"], "source"]);
});

describe("bubblewrap alone", () => {
  test("shows no other file, process, variable or network, and takes no write outside a read-write root", async () => {
    const [secret, data] = [folderWith({ key: "k" }), folderWith({ a: "1" })];
    const { port } = (await listener()).address() as AddressInfo;
    const code = `${ATTEMPT}
import json, socket, sys
print(json.dumps([
    os.path.exists("${secret}/key"), os.path.exists("${resolve("package.json")}"), sorted(os.listdir("/etc")),
    [name for name in os.listdir("/proc") if name.isdigit()], sorted(set(os.environ) - {"PWD", "LC_CTYPE"}),
    attempt(lambda: socket.create_connection(("127.0.0.1", ${port}))), open("/host/0/a").read(),
    [attempt(lambda: open(f"{folder}/new", "w")) for folder in ("/host/0", "/usr/lib", "/", os.path.dirname(os.__file__))],
    attempt(lambda: __import__("importlib.util").util.find_spec("pip") and open("/nothing")),
]))`;
    const child = enclose({ ...software, roots: [{ path: data, writable: false }] }, join(data, "a"), [
      "-I",
      "-c",
      code,
    ]);
    const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr)]);
    expect(stderr).toBe("");
    expect(JSON.parse(stdout)).toEqual([
      ...[false, false, expect.not.arrayContaining(["shadow", "hostname"]), ["1"], [], "ECONNREFUSED", "1"],
      ...[["EROFS", "EROFS", "EROFS", "EROFS"], "done"],
    ]);
  });
});

describe("a cell without its filter", () => {
  test("has only its own folder and processes, no capability, and no way to change its mounts", async () => {
    const [guest, home] = [folderWith(), folderWith({ "mine/a": "1", "theirs/b": "2" })];
    cpSync(GUEST, guest, { recursive: true });
    appendFileSync(join(guest, "_sandbox_native/linux.py"), "\ndef filter_system_calls(program): pass\n");
    const { port } = (await listener()).address() as AddressInfo;
    const code = `${ATTEMPT}
import ctypes, socket
libc = ctypes.CDLL(None)
status = dict(line.split(":\\t") for line in open("/proc/self/status").read().splitlines() if ":\\t" in line)
[
    status["Seccomp"], {int(value, 16) for key, value in status.items() if key.startswith("Cap")},
    os.path.exists("/host"), os.path.exists("/data/../theirs"), os.listdir("/data"), sorted(os.listdir("/proc")),
    libc.umount2(b"/data", 2), libc.mount(None, b"/data", None, 32 | 4096, None), libc.ptrace(16, 1, 0, 0),
    attempt(lambda: open("/data/a", "w")), attempt(lambda: os.listdir("/proc/1/root")),
    attempt(lambda: open("/proc/1/mem", "rb")), attempt(lambda: os.utime("/dev/null", (0, 0))),
    attempt(lambda: socket.create_connection(("127.0.0.1", ${port}))),
]`;
    const roots = [{ path: home, writable: true }];
    const output = await valueIn(
      { ...software, guest, roots },
      code,
      new Map([["/data", { root: join(home, "mine") }]]),
    );
    expect(output).toEqual([
      ...["0", [0], false, false, ["a"], ["1", "2", "self", "thread-self"], -1, -1, -1],
      ...["EROFS", "EACCES", "EACCES", "EROFS", "ENETUNREACH"],
    ]);
  });
});

describe("the filter alone", () => {
  const underFilter = (code: string, cwd: string) => {
    const start = `import sys; sys.path.append("${GUEST}")\n${ATTEMPT}
from _sandbox_native import linux, seccomp
import json
linux.filter_system_calls(seccomp.program(os.uname().machine))\n`;
    return JSON.parse(execFileSync(software.python.executable, ["-IB", "-c", start + code], { cwd, encoding: "utf8" }));
  };

  test("refuses what could leave, or outlast, a sandbox", () => {
    const folder = folderWith({ f: "" });
    const code = `
import fcntl, mmap, socket
print(json.dumps({name: attempt(action) for name, action in {
    "namespace": lambda: linux.unshare(linux.NEW_USERS), "mount": lambda: linux.bind("missing", "missing"),
    "ptrace": lambda: linux._call("ptrace", 2, os.getpid(), 0, 0), "io_uring": lambda: linux._call("syscall", 425, 0, 0),
    "inet": socket.socket, "unix": lambda: socket.socket(socket.AF_UNIX), "pair": socket.socketpair,
    "datagrams": lambda: socket.socketpair(type=socket.SOCK_DGRAM), "link": lambda: os.symlink("f", "l"),
    "fifo": lambda: os.mkfifo("p"), "setuid": lambda: os.chmod("f", 0o4755), "chmod": lambda: os.chmod("f", 0o755),
    "setgid": lambda: os.open("g", os.O_CREAT, 0o2755), "shared": lambda: mmap.mmap(-1, 4096),
    "memfd": lambda: linux._call("memfd_create", "m", 0), "signal": lambda: fcntl.fcntl(0, 10, 18),
}.items()}))`;
    expect(underFilter(code, folder)).toEqual({
      ...{ namespace: "EPERM", mount: "EPERM", ptrace: "EPERM", io_uring: "EPERM", inet: "EACCES", unix: "EACCES" },
      ...{ pair: "done", datagrams: "EACCES", link: "EPERM", fifo: "EPERM", setuid: "EPERM", chmod: "done" },
      ...{ setgid: "EPERM", shared: "ENOMEM", memfd: "ENOSYS", signal: "EPERM" },
    });
    expect(readdirSync(folder)).toEqual(["f"]);
  });
});

describe("all the layers", () => {
  test("the environment is the grants, for a subprocess too", async () => {
    const code = "import os, subprocess\n[dict(os.environ), subprocess.getoutput('exec env -u PWD -u SHLVL -u _')]";
    expect(await nativeWith({ env: { A: "1" } }).value(code)).toEqual([{ A: "1" }, "A=1"]);
  });

  test("a mount's sockets, pipes and outward links lead nowhere", async () => {
    const [from, secret] = [folderWith({ "deep/a": "1" }), folderWith({ key: "k" })];
    await listener(join(from, "socket"));
    execFileSync("mkfifo", [join(from, "deep/pipe")]);
    symlinkSync(secret, join(from, "link"));
    const code = `${ATTEMPT}
import pathlib
[pathlib.Path("/m/socket").is_socket(), pathlib.Path("/m/deep/pipe").is_fifo(), attempt(lambda: open("/m/link/key"))]`;
    for (const access of ["read-only", "read-write"] as const)
      expect(await nativeWith({ mounts: { "/m": { from, access, shared: true } } }).value(code)).toEqual([
        false,
        false,
        "ENOENT",
      ]);
  });

  test("a session's folder does not show through a mount above it, even one that is made during the call", async () => {
    const from = folderWith({ "out/plain": "p", "old/adk-session-1/f": "secret" });
    const writer = nativeWith({ mounts: { "/out": { from: join(from, "out"), access: "read-write" } } });
    const execute = () => writer.value("open('/out/f', 'w').write('secret')");
    const functions = [functionTool({ name: "other", parameters: { type: "object" }, execute })];
    const reader = nativeWith({ mounts: { "/all": { from } }, functions });
    const code = "import subprocess\nother()\nsubprocess.getoutput('grep -rs . /all; ls /all/out')";
    expect(await reader.value(code)).toBe("/all/out/plain:p\nplain");
    expect(readdirSync(join(from, "out"))).toHaveLength(2);
    const { stderr } = await nativeWith({ mounts: { "/all": { from, access: "read-write", shared: true } } }).run("1");
    expect(stderr).toMatch(/cannot grant \/all for writing, because it holds sessions' own folders/);
  });

  test("a mount of the system's temporary folder shows no staged artifacts", async () => {
    const home = folderWith({ plain: "p" });
    vi.stubEnv("TMPDIR", home);
    onTestFinished(() => void vi.unstubAllEnvs());
    const execute = () => basename(mkdirSync(join(home, "adk-session-artifacts-1"), { recursive: true }));
    const functions = [functionTool({ name: "stage", parameters: { type: "object" }, execute })];
    const sandbox = nativeWith({ mounts: { "/t": { from: home } }, functions });
    expect(await sandbox.value("import os\n[os.path.exists(f'/t/{stage()}'), open('/t/plain').read()]")).toEqual([
      false,
      "p",
    ]);
    expect(existsSync(join(home, "adk-session-artifacts-1"))).toBe(true);
  });

  test.each(["/usr/share", "/etc", "/proc/x", "/bin"])("a mount at %s is refused", (path) => {
    const mounts = { [path]: { from: folderWith() } };
    expect(() => pythonTool({ name: "p", ...NATIVE, mounts })).toThrow("would hide part of the interpreter's own");
  });
});
