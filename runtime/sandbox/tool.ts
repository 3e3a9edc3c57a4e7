import type { ToolContext } from "../core/context.js";
import type { Json, JsonObject } from "../core/json.js";
import type { JsonSchema } from "../core/json-schema.js";
import type { Tool } from "../core/tool.js";
import { validate } from "../values/validate.js";
import { checkGrants } from "./checked-grants.js";
import { describeSandbox } from "./description.js";
import type { Grants, SandboxMode } from "./grants.js";
import { bareResult, type PythonResult, RESULT_SCHEMA } from "./result.js";
import type { Sandbox } from "./sandbox.js";

export type { PythonResult } from "./result.js";

export type PythonToolOptions = Grants & {
  readonly name: string;
  /** Default: `one-shot`. */
  readonly mode?: SandboxMode | undefined;
};

export interface PythonTool extends Tool {
  /** Always answers with the envelope. It rejects only when `ctx.signal` aborts, with that signal's reason. */
  execute(args: JsonObject, ctx: ToolContext): Promise<PythonResult>;
  /** Starts a worker in the background, so that the first call need not wait for one. */
  warm(): void;
  close(): Promise<void>;
}

interface PythonArguments {
  readonly code: string;
  readonly input?: Json;
  readonly timeout_secs?: number;
  readonly reset?: boolean;
}

/** A tool that runs the model's Python under the given grants. Making one starts no process. */
export function pythonTool({ name, mode = "one-shot", ...grants }: PythonToolOptions): PythonTool {
  const policy = checkGrants(name, grants);
  const parameters = parametersOf(mode, policy.limits.timeoutMs);
  let sandbox: Promise<Sandbox> | undefined;
  const open = (): Promise<Sandbox> => {
    sandbox ??= import("./sandbox.js").then((module) => new module.Sandbox(name, mode, policy));
    return sandbox;
  };

  return {
    name,
    description: describeSandbox(mode, policy),
    parameters,
    response: RESULT_SCHEMA,
    scopes: ["code:execute"],
    checksOwnArguments: true,
    sandbox: { language: "python", mode, mounts: policy.mounts },
    secrets: () => Object.values(policy.env),

    async execute(args, ctx) {
      const checked = validate(parameters, args);
      if (!checked.ok) return bareResult("rejected", `Invalid arguments: ${checked.problem}\n`);
      const { code, input, timeout_secs, reset } = checked.value as unknown as PythonArguments;
      const timeoutMs = Math.min((timeout_secs ?? Number.POSITIVE_INFINITY) * 1000, policy.limits.timeoutMs);
      return (await open()).execute({ code, input, timeoutMs, reset }, ctx);
    },
    warm() {
      // Whatever goes wrong here goes wrong again in the first call, which reports it.
      open()
        .then((opened) => opened.warm())
        .catch(() => {});
    },
    async forgetSession(key) {
      (await sandbox)?.forget(key);
      const { removeOwnFolders } = await import("./session-folders.js");
      await removeOwnFolders(policy, key);
    },
    async close() {
      const closing = sandbox;
      sandbox = undefined;
      await (await closing)?.close();
    },
  };
}

function parametersOf(mode: SandboxMode, timeoutMs: number): JsonSchema {
  return {
    type: "object",
    properties: {
      code: { type: "string", description: "The Python source to run." },
      input: { description: "Any JSON value. The code sees it as the variable `input`." },
      timeout_secs: {
        type: "number",
        minimum: 1,
        maximum: Math.max(1, timeoutMs / 1000),
        description: "A shorter time limit for this call, in seconds.",
      },
      ...(mode === "repl" && {
        reset: { type: "boolean", description: "Discard the session's variables and /tmp before running." },
      }),
    },
    required: ["code"],
    additionalProperties: false,
  };
}
