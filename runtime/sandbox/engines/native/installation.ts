// Finds what the native engine needs on this machine. A model may read these errors, so they name no host path.

import { accessSync, constants, existsSync } from "node:fs";
import { release } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import { ISOLATED } from "../../../../packaging/uv/interpreter.js";
import { runProgram } from "../../../../packaging/uv/run-program.js";
import { AdkError } from "../../../core/error.js";
import { parseJson } from "../../../values/json.js";

const LEAST_PYTHON = [3, 10];
const LEAST_LINUX = [5, 14];
const OTHER_PYTHON = "install CPython 3.10 or later, or set ADK_GEN_PYTHON to one";

/** The real interpreter, behind any shim or virtual environment. */
export interface Installation {
  readonly executable: string;
  /** Such as `python3.12`: the name of its folder under `lib`. */
  readonly name: string;
  /** The folders of its standard library, and of the shared libraries that came with it. */
  readonly libraries: readonly string[];
  /** The folders of the packages that the machine has installed for it, which no sandbox is granted. */
  readonly ownPackages: readonly string[];
}

const DESCRIBE = `
import json, os, site, sys, sysconfig
real = os.path.realpath
prefixes = [real(sys.base_prefix), real(sys.base_exec_prefix)]
folders = lambda paths: sorted({real(path) for path in paths if os.path.isdir(path)})
print(json.dumps({
    "version": sys.version_info[:2],
    "isComplete": sys.implementation.name == "cpython" and bool(__import__("importlib.util").util.find_spec("_ctypes")),
    "executable": real(sys.executable),
    "name": os.path.basename(os.path.dirname(os.__file__)),
    "libraries": folders(os.path.join(prefix, lib) for prefix in prefixes for lib in ("lib", getattr(sys, "platlibdir", "lib"))),
    "ownPackages": folders(site.getsitepackages(prefixes)),
}))`;

export function refusal(reason: string): AdkError {
  return new AdkError("config", `the native engine ${reason}`);
}

/** Throws unless this machine can confine native code. */
export function findBubblewrap(): string {
  if (process.platform !== "linux" || !["x64", "arm64"].includes(process.arch))
    throw refusal("needs Linux on x64 or arm64; use engine: pyodide here");
  if (isOlder(release().split(".").map(Number), LEAST_LINUX))
    throw refusal(`needs Linux ${LEAST_LINUX.join(".")} or later, and this is ${release()}; use engine: pyodide here`);
  const found = findProgram("bwrap");
  if (found) return found;
  throw refusal('needs bubblewrap, and there is no bwrap on PATH; install it, as with "apt install bubblewrap"');
}

export async function findInstallation(): Promise<Installation> {
  const chosen = process.env.ADK_GEN_PYTHON;
  const python = chosen?.includes("/") ? chosen : findProgram(chosen || "python3");
  if (!python || !existsSync(python)) {
    const problem = chosen ? "ADK_GEN_PYTHON names no program" : "there is no python3 on PATH";
    throw refusal(`needs Python, and ${problem}; ${OTHER_PYTHON}`);
  }
  const options = { env: process.env, signal: undefined };
  const outcome = await runProgram(python, [...ISOLATED, "-c", DESCRIBE], options).catch(() => undefined);
  const found = parseJson(outcome?.stdout ?? "") as
    | (Installation & { version: number[]; isComplete: boolean })
    | undefined;
  if (!found) throw refusal(`cannot run this machine's Python; ${OTHER_PYTHON}`);
  if (isOlder(found.version, LEAST_PYTHON))
    throw refusal(`cannot use Python ${found.version.join(".")}, which is too old; ${OTHER_PYTHON}`);
  if (!found.isComplete) throw refusal(`needs a CPython that has ctypes; ${OTHER_PYTHON}`);
  return found;
}

/** Says what to do about the last words of a bubblewrap, or of a cell, that could not start. */
export function confinementRefusal(lastWords: string): AdkError {
  const cause = lastWords.trim().split("\n").at(-1) || "it gave no reason";
  if (!/namespace|not permitted|permission denied|uid map|unshare/i.test(cause)) return refusal(`failed: ${cause}`);
  return refusal(
    `cannot confine code here, because user namespaces are restricted (${cause}). On Ubuntu 24.04 and later, give ` +
      'bwrap an AppArmor profile that allows "userns", or set the sysctl kernel.apparmor_restrict_unprivileged_userns=0. ' +
      "In Docker, pass --security-opt for each of seccomp=unconfined, apparmor=unconfined and systempaths=unconfined. " +
      "Elsewhere, raise the sysctl user.max_user_namespaces. Or use engine: pyodide.",
  );
}

function findProgram(name: string): string | undefined {
  const folders = (process.env.PATH ?? "").split(delimiter).filter(isAbsolute);
  return folders.map((folder) => join(folder, name)).find(isExecutable);
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

function isOlder([major = 0, minor = 0]: readonly number[], [leastMajor = 0, leastMinor = 0]: number[]): boolean {
  return major < leastMajor || (major === leastMajor && minor < leastMinor);
}
