import { deepEqual } from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { Monty } from "@pydantic/monty";
import { timed } from "../measure.js";
import { installRequirements } from "../virtual-env.js";
import type { Job } from "./jobs.js";
import { startScript } from "./script-peer.js";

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
  name: "npm's Monty",
  callsHost: true,
  measure: ({ code, input, expected }, times) =>
    timed(() => {
      deepEqual(new Monty(code, { inputs: ["input"] }).run({ inputs: { input }, externalFunctions }), expected);
    }, times),
};

function montyPool(bin: string): Peer {
  const script = startScript(bin, "bench/monty");
  return {
    name: "PyPI's Monty",
    callsHost: true,
    measure: script.measure,
    stop: () => void script[Symbol.asyncDispose](),
  };
}

function nativePython(): Peer {
  // `python3` may be a version manager's script, whose time is not Python's.
  const program = execFileSync("python3", ["-c", "import sys; print(sys.executable)"], { encoding: "utf8" }).trim();
  return {
    name: "a new `python3`",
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
