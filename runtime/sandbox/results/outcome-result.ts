import { describeDuration, describeSize } from "../../values/units.js";
import type { EngineOutcome } from "../engine.js";
import type { SandboxLimits, SandboxMode } from "../grants/grants.js";
import { bareResult, type SandboxResult, withNotice } from "./result.js";

const STANDS = "Writes to mounted folders and host function calls that were already made still stand.";
const AFTERMATH: Readonly<Record<SandboxMode, string>> = {
  "one-shot": STANDS,
  repl: `Variables and /tmp were rolled back to how they were before this call. ${STANDS}`,
};

/** The reason with which closing a sandbox cancels its calls. Unlike a caller's cancelling, it gives a result. */
export const CLOSING: Error = new Error("The sandbox was closed before the code finished.");

/** What a model is told of a call. `unfinished` names the host functions that were under way when it was stopped. */
export function resultOf(
  outcome: EngineOutcome,
  mode: SandboxMode,
  limits: SandboxLimits,
  unfinished: readonly string[],
): SandboxResult {
  const { ending, captured, output, outputText, durationMs } = outcome;
  const isLate = ending === "timeout" || ending === "deadline";
  const status = ending === "success" ? ending : isLate ? "timeout" : "failed";
  const plain = { ...bareResult(status), ...captured, output, ...(outputText && { outputText }), durationMs };
  const result = outcome.notice ? withNotice(plain, outcome.notice) : plain;
  const reason = whyStopped(outcome, limits);
  if (reason === undefined) return result;
  const doubts = unfinished.map((name) => `The call of ${name}() was under way, and may have taken effect.`);
  return withNotice(result, [reason, AFTERMATH[mode], ...doubts].join(" "));
}

function whyStopped({ ending, detail }: EngineOutcome, limits: SandboxLimits): string | undefined {
  switch (ending) {
    case "success":
    case "exception":
    case "paused":
      return undefined;
    case "timeout":
      return `The code timed out after ${describeDuration(limits.timeoutMs)}.`;
    case "deadline":
      return `The call timed out after ${describeDuration(limits.deadlineMs)}, counting its time in host functions.`;
    case "memory":
      return `The code exceeded the memory limit of ${describeSize(limits.memoryBytes)}.`;
    case "disk":
      return `The code exceeded the disk limit of ${describeSize(limits.diskBytes)}. No file can grow until a call has deleted some.`;
    case "crash":
      return `The interpreter crashed: ${detail}.`;
    case "cancelled":
      return CLOSING.message;
  }
}
