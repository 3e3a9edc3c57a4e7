import type { Json } from "../../core/json.js";
import type { JsonSchema } from "../../core/json-schema.js";

const STATUSES = ["success", "failed", "timeout", "rejected"] as const;

/** A file that a call has saved as an artifact. */
export type SavedFile = { name: string; mimeType: string; bytes: number; version: number };

/** What every call answers with, in both modes. */
export interface SandboxResult {
  /** `failed` is an exception, a memory overrun or a crash. `rejected` means that no code ran. */
  readonly status: (typeof STATUSES)[number];
  readonly stdout: string;
  readonly stderr: string;
  /** The value of the last expression. */
  readonly output: Json;
  /** `output` as JSON text in the code's own order. Present if that differs, as an object lists whole-number keys first, ascending. */
  readonly outputText?: string;
  readonly stdoutTruncated: boolean;
  readonly stderrTruncated: boolean;
  readonly durationMs: number;
  /** Present when the sandbox may write artifacts. */
  readonly files?: SavedFile[];
}

const PROPERTIES: Readonly<Record<Exclude<keyof SandboxResult, "files" | "outputText">, JsonSchema>> = {
  status: { type: "string", enum: STATUSES },
  stdout: { type: "string" },
  stderr: { type: "string", description: "Holds the traceback when the code fails." },
  output: { description: "The value of the last expression, as JSON." },
  stdoutTruncated: { type: "boolean" },
  stderrTruncated: { type: "boolean" },
  durationMs: { type: "integer" },
};

const OUTPUT_TEXT: JsonSchema = { type: "string", description: "The value with its keys in their true order." };

const FILES: JsonSchema = {
  type: "array",
  description: "The files that the call saved in /artifacts.",
  items: {
    type: "object",
    properties: {
      name: { type: "string" },
      mimeType: { type: "string" },
      bytes: { type: "integer" },
      version: { type: "integer" },
    },
    required: ["name", "mimeType", "bytes", "version"],
  },
};

export function resultSchema(savesFiles: boolean): JsonSchema {
  const properties = { ...PROPERTIES, outputText: OUTPUT_TEXT, ...(savesFiles && { files: FILES }) };
  return { type: "object", properties, required: Object.keys(PROPERTIES) };
}

/** A result with nothing in it but its status and a reason. */
export function bareResult(status: SandboxResult["status"], stderr = ""): SandboxResult {
  return { status, stdout: "", stderr, output: null, stdoutTruncated: false, stderrTruncated: false, durationMs: 0 };
}

/** Adds a line of the sandbox's own to `stderr`. The cap on the code's output never cuts it. */
export function withNotice(result: SandboxResult, notice: string): SandboxResult {
  const separator = result.stderr === "" || result.stderr.endsWith("\n") ? "" : "\n";
  return { ...result, stderr: `${result.stderr}${separator}${notice}\n` };
}
