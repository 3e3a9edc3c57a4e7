import type { ToolContext } from "../core/context.js";
import { AdkError } from "../core/error.js";
import type { Json, JsonObject } from "../core/json.js";
import type { JsonSchema } from "../core/json-schema.js";
import type { SandboxOutline, Tool } from "../core/tool.js";
import { checkPackageFile } from "../machine/package-file.js";
import { validate } from "../values/validate.js";
import { type CheckedGrants, checkGrants } from "./checked-grants.js";
import { describeSandbox } from "./description.js";
import { CAPABILITIES } from "./engines/capabilities.js";
import { withoutFence } from "./fence.js";
import { sessionFolderHomes } from "./files/session-name.js";
import type { Grants, SandboxMode } from "./grants.js";
import { bareResult, type PythonResult, resultSchema } from "./result.js";
import { watchStores } from "./runner-check.js";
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
  /** Starts the engine in the background, so that the first call need not wait for it. */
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
  if (mode !== "one-shot" && mode !== "repl") {
    throw new AdkError("config", `sandbox ${name}: the mode must be "one-shot" or "repl"`);
  }
  return sandboxTool(name, mode, checkGrants(name, grants));
}

export function sandboxTool(name: string, mode: SandboxMode, grants: CheckedGrants): PythonTool {
  checkPackageFile("dist/sandbox/build.json", `The sandbox ${name}`);
  const { mounts, artifacts, packages } = grants;
  const { language } = CAPABILITIES[grants.engine];
  const outline: SandboxOutline = { language, mode, mounts, artifacts, packages, agents: new Set() };
  for (const { root, perSession } of mounts) if (perSession) sessionFolderHomes.add(root);
  const exposedStore = watchStores(outline);
  const parameters = parametersOf(mode, grants.limits.timeoutMs);
  let sandbox: Promise<Sandbox> | undefined;
  const open = (): Promise<Sandbox> => {
    sandbox ??= import("./sandbox.js").then((module) =>
      module.Sandbox.open({ name, mode, grants, agents: outline.agents }),
    );
    return sandbox;
  };

  return {
    name,
    description: describeSandbox(mode, grants, grants.functions),
    parameters,
    response: resultSchema(artifacts === "read-write"),
    scopes: ["code:execute"],
    checksOwnArguments: true,
    sandbox: outline,
    secrets: () => Object.values(grants.env),

    async execute(args, ctx) {
      const checked = validate(parameters, args);
      if (!checked.ok) return bareResult("rejected", `Invalid arguments: ${checked.problem}\n`);
      const problem = exposedStore();
      if (problem) return bareResult("rejected", `The sandbox cannot be used: ${problem}.\n`);
      const { code, input, timeout_secs, reset } = checked.value as unknown as PythonArguments;
      const timeoutMs = Math.min((timeout_secs ?? Number.POSITIVE_INFINITY) * 1000, grants.limits.timeoutMs);
      return (await open()).execute({ code: withoutFence(code), input, timeoutMs, reset }, ctx);
    },
    warm() {
      // Whatever goes wrong here goes wrong again in the first call, which reports it.
      open()
        .then((opened) => opened.warm())
        .catch(() => {});
    },
    async forgetSession(key) {
      await (await sandbox)?.forget(key);
      const { removeOwnFolders } = await import("./session-folders.js");
      await removeOwnFolders(grants, key);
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
