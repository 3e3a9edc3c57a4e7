import { deepEqual } from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Monty } from "@pydantic/monty";
import { REPOSITORY, timed } from "../measure.js";
import { installRequirements } from "../virtual-env.js";
import type { Job } from "./jobs.js";

/** Another way to run Python. Each run starts from the source, with no variables. */
export interface Peer {
  readonly name: string;
  readonly callsHost: boolean;
  /** The mean milliseconds of `times` runs. */
  measure(job: Job, times: number): Promise<number>;
  stop?(): void;
}

export function startPeers(): Peer[] {
  const bin = installRequirements("bench/monty");
  if (bin) return [montyInProcess, montyPool(bin), nativePython()];
  console.error("Skipping the comparisons with Monty from PyPI and with native Python: there is no python3.");
  return [montyInProcess];
}

const externalFunctions = { add: (...[a, b]: unknown[]) => Number(a) + Number(b) };

const montyInProcess: Peer = {
  name: "Monty from npm, in the host's process",
  callsHost: true,
  measure: ({ code, input, expected }, times) =>
    timed(() => {
      deepEqual(new Monty(code, { inputs: ["input"] }).run({ inputs: { input }, externalFunctions }), expected);
    }, times),
};

function montyPool(bin: string): Peer {
  const script = join(REPOSITORY, "bench/monty/measure.py");
  const child = spawn(join(bin, "python"), [script], { stdio: ["pipe", "pipe", "inherit"] });
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  return {
    name: "Monty from PyPI, in its worker pool",
    callsHost: true,
    async measure(job, times) {
      child.stdin.write(`${JSON.stringify({ ...job, times })}\n`);
      const { done, value } = await lines.next();
      if (done) throw new Error("Monty ended early");
      return Number(value);
    },
    stop: () => child.stdin.end(),
  };
}

function nativePython(): Peer {
  // `python3` may be a version manager's script, whose time is not Python's.
  const program = execFileSync("python3", ["-c", "import sys; print(sys.executable)"], { encoding: "utf8" }).trim();
  return {
    name: "a new `python3`, unconfined",
    callsHost: false,
    measure({ code, input, expected }, times) {
      const source = `import json, sys\ninput = json.load(sys.stdin)\n${code.replace(/.*$/, "print(json.dumps($&))")}`;
      return timed(() => {
        const printed = execFileSync(program, ["-I", "-S", "-c", source], { input: JSON.stringify(input) });
        deepEqual(JSON.parse(printed.toString()), expected);
      }, times);
    },
  };
}
