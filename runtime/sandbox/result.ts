import type { Json } from "../core/json.js";
import type { JsonSchema } from "../core/json-schema.js";

const STATUSES = ["success", "failed", "timeout", "rejected"] as const;

/** What every call answers with, in both modes. */
export interface PythonResult {
  /** `failed` is an exception, a memory overrun or a crash. `rejected` means that no code ran. */
  readonly status: (typeof STATUSES)[number];
  readonly stdout: string;
  readonly stderr: string;
  /** The value of the last expression. */
  readonly output: Json;
  readonly stdoutTruncated: boolean;
  readonly stderrTruncated: boolean;
  readonly durationMs: number;
}

const PROPERTIES: Readonly<Record<keyof PythonResult, JsonSchema>> = {
  status: { type: "string", enum: STATUSES },
  stdout: { type: "string" },
  stderr: { type: "string", description: "Holds the traceback when the code fails." },
  output: { description: "The value of the last expression, as JSON." },
  stdoutTruncated: { type: "boolean" },
  stderrTruncated: { type: "boolean" },
  durationMs: { type: "integer" },
};

export const RESULT_SCHEMA: JsonSchema = { type: "object", properties: PROPERTIES, required: Object.keys(PROPERTIES) };

/** A result with nothing in it but its status and a reason. */
export function bareResult(status: PythonResult["status"], stderr = ""): PythonResult {
  return { status, stdout: "", stderr, output: null, stdoutTruncated: false, stderrTruncated: false, durationMs: 0 };
}

/** Adds a line of the sandbox's own to `stderr`. The cap on the code's output never cuts it. */
export function withNotice(result: PythonResult, notice: string): PythonResult {
  const separator = result.stderr === "" || result.stderr.endsWith("\n") ? "" : "\n";
  return { ...result, stderr: `${result.stderr}${separator}${notice}\n` };
}
