import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { REPOSITORY } from "../measure.js";
import type { Job } from "./jobs.js";

export interface ScriptPeer extends AsyncDisposable {
  /** What the script prints for `times` runs of the job. */
  measure(job: Job, times: number): Promise<number>;
}

/** Starts a folder's `measure.py` in the virtual environment whose programs are in `bin`. */
export function startScript(bin: string, folder: string, ...args: string[]): ScriptPeer {
  const script = join(REPOSITORY, folder, "measure.py");
  const child = spawn(join(bin, "python"), [script, ...args], { stdio: ["pipe", "pipe", "inherit"] });
  const exited = once(child, "exit");
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  return {
    async measure(job, times) {
      child.stdin.write(`${JSON.stringify({ ...job, times })}\n`);
      const { done, value } = await lines.next();
      if (done) throw new Error(`${script} ended early`);
      return Number(value);
    },
    async [Symbol.asyncDispose]() {
      child.stdin.end();
      await exited;
    },
  };
}
