// The outer layer: all that a template, and so any cell, can see of the machine.

import { type ChildProcess, spawn } from "node:child_process";
import { existsSync, lstatSync, readlinkSync } from "node:fs";
import { dirname } from "node:path";
import type { Writable } from "node:stream";
import { isWithin } from "../../grants/mount-paths.js";
import type { Installation } from "./installation.js";

/** A virtual environment, so that a Python which the code starts finds the packages too. */
const ENVIRONMENT = "/usr/sandbox";
const PYTHON = `${ENVIRONMENT}/bin/python3`;
export const GUEST = `${ENVIRONMENT}/guest`;
export const SOCKET = "/host/socket";

/** Programs, shared libraries, fonts and time zones. The rest of `/usr` and `/etc` may hold the host's secrets. */
const SYSTEM = [
  ...["/usr/bin", "/usr/lib", "/usr/lib64", "/bin", "/lib", "/lib64"],
  ...["/usr/share/fonts", "/usr/share/zoneinfo", "/etc/ld.so.cache", "/etc/alternatives"],
];
const USER = "1000";

/** A host folder that holds mounts. A cell keeps only its own part of it. */
export interface Root {
  readonly path: string;
  readonly writable: boolean;
}

export interface Enclosure {
  readonly bubblewrap: string;
  readonly python: Installation;
  /** The host folder of the installed packages. */
  readonly site: string | undefined;
  /** The host folder of the engine's own Python. */
  readonly guest: string;
  readonly roots: readonly Root[];
}

export function rootPath(index: number): string {
  return `/host/${index}`;
}

export function sitePath({ name }: Installation): string {
  return `${ENVIRONMENT}/lib/${name}/site-packages`;
}

/** The host paths that a sandbox runs programs from, and sees under the same names. */
export function programPaths({ executable, libraries }: Installation): string[] {
  const paths = [...new Set([...SYSTEM.filter((path) => existsSync(path)), ...libraries, executable])];
  return paths.filter((path) => !paths.some((other) => other !== path && isWithin(other, path)));
}

/** What a cell takes over from the template's file system. */
export function systemPaths(python: Installation): string[] {
  const whole = ["/usr", "/etc", "/dev"];
  return [...whole, ...programPaths(python).filter((path) => !whole.some((folder) => isWithin(folder, path)))];
}

/** Runs the sandbox's Python with these arguments. It has every capability, but only over its own new namespaces. */
export function enclose(enclosure: Enclosure, socket: string, args: readonly string[]): ChildProcess {
  const { bubblewrap, python, site, guest, roots } = enclosure;
  const files = Object.entries({
    [`${ENVIRONMENT}/pyvenv.cfg`]: `home = ${dirname(python.executable)}\ninclude-system-site-packages = false\n`,
    "/etc/passwd": `sandbox:x:${USER}:${USER}::/tmp:/bin/sh\n`,
    "/etc/group": `sandbox:x:${USER}:\n`,
  });
  const programs = programPaths(python);
  const hidden = python.ownPackages.filter((folder) => programs.some((path) => isWithin(path, folder)));
  const options = [
    ["--unshare-user", "--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"],
    ["--uid", USER, "--gid", USER, "--hostname", "sandbox", "--cap-add", "ALL"],
    ["--die-with-parent", "--new-session", "--as-pid-1", "--proc", "/proc", "--tmpfs", "/tmp", "--chdir", "/tmp"],
    ...programs.map((path) => (isLink(path) ? ["--symlink", readlinkSync(path), path] : ["--ro-bind", path, path])),
    ...hidden.map((folder) => ["--tmpfs", folder, "--remount-ro", folder]),
    ["--symlink", python.executable, PYTHON, "--ro-bind", guest, GUEST],
    site ? ["--ro-bind", site, sitePath(python)] : [],
    ...files.map(([path], index) => ["--file", String(3 + index), path]),
    ...["null", "full", "random", "urandom"].map((name) => ["--dev-bind", `/dev/${name}`, `/dev/${name}`]),
    // The real one could be mapped as shared memory that nothing measures. This one reads as zeros too.
    ["--dev-bind", "/dev/full", "/dev/zero", "--dir", "/dev/shm", "--dir", "/dev/rollback"],
    ...["stdin", "stdout", "stderr"].map((name, fd) => ["--symlink", `/proc/self/fd/${fd}`, `/dev/${name}`]),
    ["--symlink", "/proc/self/fd", "/dev/fd", "--ro-bind", socket, SOCKET],
    ...roots.map(({ path, writable }, index) => [writable ? "--bind" : "--ro-bind", path, rootPath(index)]),
    ["--remount-ro", "/"],
  ];
  const child = spawn(bubblewrap, [...options.flat(), PYTHON, ...args], {
    cwd: "/",
    env: {},
    stdio: ["pipe", "pipe", "pipe", ...files.map(() => "pipe" as const)],
    // Ctrl-C is for the host to handle.
    detached: true,
  });
  // A broken pipe means that the process is ending, which `close` reports.
  for (const stream of child.stdio ?? []) stream?.on("error", () => {});
  for (const [index, [, text]] of files.entries()) (child.stdio?.[3 + index] as Writable | undefined)?.end(text);
  return child;
}

function isLink(path: string): boolean {
  return lstatSync(path).isSymbolicLink();
}
