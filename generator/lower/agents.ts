import { parseInstruction } from "../../runtime/agents/model/instruction.js";
import type { HookNames } from "../../runtime/app/declaration.js";
import { compact } from "../../runtime/values/json.js";
import { splitPath } from "../../runtime/values/path.js";
import { listed, quote } from "../diagnostics/suggest.js";
import type { AgentSpec, ModelAgentSpec, Spec } from "../ir.js";
import { unlessEmpty } from "../records.js";
import type * as Written from "../source/spec-types.js";
import { readText, TextFile } from "../source/text-file.js";
import type { Path } from "../source/tree.js";
import type { Lowering } from "./lowering.js";
import { lowerSettings, referToModel } from "./models.js";
import { lowerQuantity, RESULT_SIZE } from "./quantities.js";
import { lowerShape } from "./types.js";
import { lowerWorkflow, referToAgents } from "./workflows.js";

const KINDS = ["instruction", "sequence", "parallel", "loop", "call", "map", "switch", "custom"] as const;

/** The keys that only some kinds of agent take, with those kinds. */
const KEYS_OF_KINDS: readonly (readonly [keyof Written.Agent, ...(typeof KINDS)[number][]])[] = [
  ...(["model", "settings", "tools", "transfer", "output", "history"] as const).map(
    (key) => [key, "instruction"] as const,
  ),
  ["save_as", "instruction", "call", "map"],
  ["args", "call"],
];

/**
 * Each row holds a hook's key in the spec, its name in generated code, and the role that gives its handlers' signature.
 */
const HOOKS = [
  ["before_agent", "beforeAgent", "agent"],
  ["after_agent", "afterAgent", "agent"],
  ["before_model", "beforeModel", "beforeModel"],
  ["after_model", "afterModel", "afterModel"],
  ["before_tool", "beforeTool", "beforeTool"],
  ["after_tool", "afterTool", "afterTool"],
  ["on_tool_error", "onToolError", "onToolError"],
] as const;

/** The spec's defaults. Its limits are lowered once, so that a mistake in them is reported once. */
type Defaults = Omit<NonNullable<Written.Spec["defaults"]>, "limits"> & { readonly limits: Limits };

type Limits = NonNullable<ModelAgentSpec["limits"]>;

export function lowerAgentLimits({ source }: Lowering, written: Written.AgentLimits | undefined, at: Path): Limits {
  const { result, ...counts } = written ?? {};
  return compact<Limits>({ ...counts, resultBytes: lowerQuantity(source, result, [...at, "result"], RESULT_SIZE) });
}

export function lowerAgent(
  lowering: Lowering,
  written: Written.Agent,
  name: string,
  defaults: Defaults,
  apis: Spec["apis"],
): AgentSpec {
  const at = ["agents", name];
  const { source } = lowering;
  const chosen = source.oneOf(at, written, KINDS, `the agent ${quote(name)}`);
  referToAgents(lowering, written, at);
  // An agent whose kind is missing is checked as a model agent, the usual kind.
  const kind = chosen === undefined || written.instruction !== undefined ? "instruction" : chosen;
  const description = written.description?.trim() || undefined;
  const hooks = lowerHooks(lowering, written.hooks ?? {}, name, kind);
  for (const [key, ...kinds] of chosen ? KEYS_OF_KINDS : []) {
    if (written[key] === undefined || kinds.some((other) => written[other] !== undefined)) continue;
    const others = listed(
      kinds.map((other) => (other === "instruction" ? "an instruction" : `a ${other}`)),
      "or",
    );
    const message = `a ${kind === "instruction" ? "model" : kind} agent takes no ${key}; only an agent with ${others} does`;
    source.report("misplaced-key", { keyOf: [...at, key] }, message);
  }
  if (kind === "instruction")
    return compact<ModelAgentSpec>({
      kind: "model",
      description,
      ...lowerModelKeys(lowering, written, name, defaults),
      hooks,
    });

  const { tokens = defaults.limits.tokens, ...modelLimits } = written.limits ?? {};
  for (const key of Object.keys(modelLimits))
    source.report(
      "misplaced-key",
      { keyOf: [...at, "limits", key] },
      `of the limits, a ${kind} agent takes only tokens`,
    );
  if (kind === "custom") lowering.useHandler(name, { role: "custom", owner: name, at });
  const own = kind === "custom" ? { kind } : lowerWorkflow(lowering, written, kind, name, apis);
  const limits = tokens === undefined || kind === "call" ? undefined : { tokens };
  if (kind === "call" && written.limits?.tokens !== undefined)
    source.report("misplaced-key", { keyOf: [...at, "limits"] }, "a call agent uses no tokens");
  return compact<AgentSpec>(Object.assign({ kind: own.kind, description }, own, { limits, hooks }));
}

function lowerModelKeys(
  lowering: Lowering,
  written: Written.Agent,
  name: string,
  defaults: Defaults,
): Omit<ModelAgentSpec, "kind"> {
  const at = ["agents", name];
  const { source } = lowering;
  const model = written.model ?? defaults.model;
  if (written.model !== undefined) referToModel(lowering, written.model, [...at, "model"]);
  if (
    model === undefined &&
    written.instruction !== undefined &&
    !source.isDamaged([...at, "model"]) &&
    !source.isDamaged(["defaults", "model"])
  ) {
    source.report(
      "missing-model",
      { keyOf: at },
      `the agent ${quote(name)} has no model; set model here or under defaults`,
    );
  }
  lowering.referEach("tool", written.tools, [...at, "tools"]);
  lowering.referEach("agent", written.transfer, [...at, "transfer"]);
  return compact<Omit<ModelAgentSpec, "kind">>({
    model: model ?? "",
    settings: lowerSettings({ ...defaults.settings, ...written.settings }),
    instruction: lowerInstruction(lowering, written.instruction ?? "", name),
    tools: unlessEmpty(written.tools),
    transfer: unlessEmpty(written.transfer),
    output: written.output === undefined ? undefined : lowerShape(lowering, written.output, [...at, "output"], "value"),
    saveAs: written.save_as,
    history: written.history,
    limits: unlessEmpty({ ...defaults.limits, ...lowerAgentLimits(lowering, written.limits, [...at, "limits"]) }),
  });
}

function lowerInstruction(lowering: Lowering, written: Written.Instruction, agent: string): string {
  const at = ["agents", agent, "instruction"];
  const { source, project } = lowering;
  const file =
    typeof written === "string"
      ? undefined
      : readText(lowering.projectPath(written.file), project.read, () => source.placeOf([...at, "file"]));
  if (file && !(file instanceof TextFile)) {
    source.diagnostics.push(file);
    return "";
  }
  const text = file?.text ?? String(written);
  for (const piece of parseInstruction(text)) {
    if (typeof piece === "string" || piece.source !== "state") continue;
    const where = file?.placeOf({ start: piece.offset, end: piece.offset + piece.text.length }) ?? {
      within: at,
      text: piece.text,
    };
    lowering.stateReads.push({ agent, ...splitPath(piece.name), use: "placeholder", optional: piece.optional, where });
  }
  return text;
}

function lowerHooks(
  lowering: Lowering,
  written: Written.Hooks,
  owner: string,
  kind: (typeof KINDS)[number],
): HookNames | undefined {
  const hooks = HOOKS.flatMap(([key, hook, role]) => {
    const at = ["agents", owner, "hooks", key];
    const names = written[key] ?? [];
    const runs = role === "agent" || kind === "instruction" || (kind === "call" && !role.endsWith("Model"));
    if (names.length > 0 && !runs) {
      lowering.source.report(
        "misplaced-key",
        { keyOf: at },
        `${key} would never run, since ${quote(owner)} calls no model; put it on the agents that do`,
      );
    }
    for (const [index, name] of names.entries()) lowering.useHandler(name, { role, owner, at: [...at, index] });
    return names.length > 0 ? [[hook, names] as const] : [];
  });
  return unlessEmpty(Object.fromEntries(hooks));
}
