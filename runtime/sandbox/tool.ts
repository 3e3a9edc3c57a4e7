import type { ToolContext } from "../core/context.js";
import { AdkError } from "../core/error.js";
import type { Json, JsonObject } from "../core/json.js";
import type { JsonSchema } from "../core/json-schema.js";
import { agentsIn, isAgent, isToolset, type Language, type SandboxOutline, type Tool } from "../core/tool.js";
import { checkPackageFile } from "../machine/package-file.js";
import { validate } from "../values/schema/validate.js";
import { describeSandbox } from "./description.js";
import { CAPABILITIES } from "./engines/capabilities.js";
import { withoutFence } from "./fence.js";
import { sessionFolderHomes } from "./files/session-name.js";
import { type FunctionOffer, FunctionSources } from "./functions/offer.js";
import { type CheckedGrants, checkGrants } from "./grants/checked-grants.js";
import type { Grants, SandboxMode } from "./grants/grants.js";
import { watchStores } from "./grants/runner-check.js";
import { LANGUAGES } from "./languages.js";
import { bareResult, resultSchema, type SandboxResult } from "./results/result.js";
import type { Sandbox } from "./sessions/sandbox.js";

export type { SandboxResult } from "./results/result.js";

export type PythonToolOptions = Grants & {
  readonly name: string;
  /** Default: `one-shot`. */
  readonly mode?: SandboxMode | undefined;
};

export type JavaScriptToolOptions = Omit<PythonToolOptions, "engine" | "packages">;

export interface SandboxTool extends Tool {
  /** Always answers with the envelope. It rejects only when a toolset fails, or with the reason of `ctx.signal`. */
  execute(args: JsonObject, ctx: ToolContext): Promise<SandboxResult>;
  /** Starts the engine in the background, so that the first call need not wait for it. */
  warm(): void;
  close(): Promise<void>;
}

interface SandboxArguments {
  readonly code: string;
  readonly input?: Json;
  readonly timeout_secs?: number;
  readonly reset?: boolean;
}

/** A tool that runs the model's Python under the given grants. Making one starts no process. */
export function pythonTool(options: PythonToolOptions): SandboxTool {
  return toolIn("python", options);
}

/** A tool that runs the model's JavaScript or TypeScript under the given grants. Making one starts no process. */
export function javascriptTool(options: JavaScriptToolOptions): SandboxTool {
  return toolIn("javascript", { engine: "quickjs", ...options });
}

function toolIn(language: Language, { name, mode = "one-shot", ...grants }: PythonToolOptions): SandboxTool {
  const refusal = (problem: string): AdkError => new AdkError("config", `sandbox ${name}: ${problem}`);
  if (mode !== "one-shot" && mode !== "repl") throw refusal('the mode must be "one-shot" or "repl"');
  const checked = checkGrants(name, grants);
  const runs = CAPABILITIES[checked.engine].language;
  if (runs !== language) throw refusal(`the ${checked.engine} engine runs ${LANGUAGES[runs].title}; use ${runs}Tool`);
  return sandboxTool(name, mode, checked);
}

export function sandboxTool(name: string, mode: SandboxMode, grants: CheckedGrants): SandboxTool {
  checkPackageFile("dist/sandbox/build.json", `The sandbox ${name}`);
  const { mounts, artifacts, packages } = grants;
  const { language } = CAPABILITIES[grants.engine];
  const outline: SandboxOutline = { language, mode, mounts, artifacts, packages, agents: new Set() };
  for (const { root, perSession } of mounts) if (perSession) sessionFolderHomes.add(root);
  const exposedStore = watchStores(outline);
  const parameters = parametersOf(language, mode, grants.limits.timeoutMs);
  const sources = new FunctionSources(name, language, grants.functions);
  const callees = grants.functions.filter((source) => !isAgent(source));
  const descriptions = new WeakMap<FunctionOffer, string>();
  const describe = (offer: FunctionOffer): string => {
    const description = descriptions.get(offer) ?? describeSandbox(mode, grants, offer.functions);
    descriptions.set(offer, description);
    return description;
  };
  let sandbox: Promise<Sandbox> | undefined;
  const open = (): Promise<Sandbox> => {
    sandbox ??= import("./sessions/sandbox.js").then((module) =>
      module.Sandbox.open({ name, mode, grants, agents: outline.agents }),
    );
    return sandbox;
  };

  return {
    name,
    description: describe(sources.known),
    ...(sources.hasToolsets && { describe: (ctx) => sources.offer(ctx).then(describe) }),
    agents: agentsIn(grants.functions),
    parameters,
    response: resultSchema(artifacts === "read-write"),
    scopes: ["code:execute"],
    checksOwnArguments: true,
    sandbox: outline,
    secrets: () => [...Object.values(grants.env), ...callees.flatMap((callee) => callee.secrets?.() ?? [])],

    async execute(args, ctx) {
      const checked = validate(parameters, args);
      if (!checked.ok) return bareResult("rejected", `Invalid arguments: ${checked.problem}\n`);
      const isNested = mode === "repl" && ctx.codeCall?.enclosing.includes(outline);
      const problem = isNested ? "its REPL is busy with the code that called this agent" : exposedStore();
      if (problem) return bareResult("rejected", `The sandbox cannot be used: ${problem}.\n`);
      const { code, input, timeout_secs, reset } = checked.value as unknown as SandboxArguments;
      const timeoutMs = Math.min((timeout_secs ?? Number.POSITIVE_INFINITY) * 1000, grants.limits.timeoutMs);
      const offer = sources.hasToolsets ? await sources.offer(ctx) : sources.known;
      return (await open()).execute({ code: withoutFence(code, language), input, timeoutMs, reset, offer }, ctx);
    },
    warm() {
      // Whatever goes wrong here goes wrong again in the first call, which reports it.
      open()
        .then((opened) => opened.warm())
        .catch(() => {});
    },
    async forgetSession(key) {
      await (await sandbox)?.forget(key);
      const { removeOwnFolders } = await import("./sessions/session-folders.js");
      await removeOwnFolders(grants, key);
      for (const callee of callees) await callee.forgetSession?.(key);
    },
    async close() {
      const closing = sandbox;
      sandbox = undefined;
      await (await closing)?.close();
      await Promise.all(callees.filter(isToolset).map((toolset) => toolset.close?.()));
    },
  };
}

function parametersOf(language: Language, mode: SandboxMode, timeoutMs: number): JsonSchema {
  return {
    type: "object",
    properties: {
      code: { type: "string", description: `The ${LANGUAGES[language].title} source to run.` },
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
