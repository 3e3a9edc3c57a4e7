import { AdkError, asAdkError } from "../../runtime/core/error.js";
import { runProgram } from "./run-program.js";

/** All that decides which wheels an interpreter takes, and whether it can read another's bytecode. */
export interface Interpreter {
  /** Such as `3.12.1`. */
  readonly version: string;
  /** Such as `x86_64`. */
  readonly machine: string;
  readonly abi: string;
  readonly libc: string;
}

/** With these, Python reads no variable, no `.pth` file and no `sitecustomize`, and imports only its own library. */
export const ISOLATED = ["-I", "-S"] as const;

const DESCRIBE = `
import json, platform, sysconfig
print(json.dumps({
    "version": platform.python_version(),
    "machine": platform.machine(),
    "abi": sysconfig.get_config_var("SOABI"),
    "libc": " ".join(platform.libc_ver()),
}))`;

export async function describeInterpreter(python: string, signal?: AbortSignal): Promise<Interpreter> {
  const running = runProgram(python, [...ISOLATED, "-c", DESCRIBE], { env: process.env, signal });
  const { status, stdout, stderr } = await running.catch((error: unknown) => {
    signal?.throwIfAborted();
    throw asAdkError("config", `cannot run ${python}`, error);
  });
  if (status !== 0) throw new AdkError("config", `cannot run ${python}: ${stderr.trim()}`);
  return JSON.parse(stdout);
}
