import { parseInstruction } from "../../runtime/agents/instruction.js";
import type { HookNames } from "../../runtime/app/declaration.js";
import { compact } from "../../runtime/values/json.js";
import { quote } from "../diagnostics/suggest.js";
import type { AgentSpec, ModelAgentSpec } from "../ir.js";
import { unlessEmpty } from "../records.js";
import type * as Written from "../source/spec-types.js";
import { readText, TextFile } from "../source/text-file.js";
import type { Path } from "../source/tree.js";
import type { Lowering } from "./lowering.js";
import { lowerSettings, referToModel } from "./models.js";
import { lowerQuantity, RESULT_SIZE } from "./quantities.js";
import { lowerShape } from "./types.js";

const KINDS = ["instruction", "sequence", "parallel", "loop", "custom"] as const;
const MODEL_KEYS = ["model", "settings", "tools", "transfer", "output", "save_as", "history", "limits"] as const;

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

export function lowerAgent(lowering: Lowering, written: Written.Agent, name: string, defaults: Defaults): AgentSpec {
  const at = ["agents", name];
  const { source } = lowering;
  const kind = source.oneOf(at, written, KINDS, `the agent ${quote(name)}`);
  lowering.referEach("agent", written.sequence, [...at, "sequence"]);
  lowering.referEach("agent", written.parallel, [...at, "parallel"]);
  lowering.referEach("agent", written.loop?.agents, [...at, "loop", "agents"]);
  // An agent whose kind is missing is checked as a model agent, the usual kind.
  const callsModel = kind === undefined || written.instruction !== undefined;
  const description = written.description?.trim() || undefined;
  const hooks = lowerHooks(lowering, written.hooks ?? {}, name, callsModel);
  if (callsModel)
    return compact<ModelAgentSpec>({
      kind: "model",
      description,
      ...lowerModelKeys(lowering, written, name, defaults),
      hooks,
    });

  for (const key of MODEL_KEYS.filter((modelKey) => written[modelKey] !== undefined)) {
    source.report(
      "misplaced-key",
      { keyOf: [...at, key] },
      `a ${kind} agent takes no ${key}; only an agent with an instruction does`,
    );
  }
  if (kind === "sequence" || kind === "parallel")
    return compact<AgentSpec>({ kind, description, agents: written[kind] ?? [], hooks });
  if (written.loop) {
    const { agents, max_rounds: maxRounds } = written.loop;
    if (maxRounds === undefined && !source.isDamaged([...at, "loop"])) {
      source.report(
        "uncapped-loop",
        { keyOf: [...at, "loop"] },
        `the loop ${quote(name)} could run for ever; set max_rounds`,
      );
    }
    return compact<AgentSpec>({ kind: "loop", description, agents, maxRounds: maxRounds ?? 1, hooks });
  }
  lowering.useHandler(name, { role: "custom", owner: name, at });
  return compact<AgentSpec>({ kind: "custom", description, hooks });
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
    lowering.stateReads.push({ agent, key: piece.name, optional: piece.optional, where });
  }
  return text;
}

function lowerHooks(
  lowering: Lowering,
  written: Written.Hooks,
  owner: string,
  callsModel: boolean,
): HookNames | undefined {
  const hooks = HOOKS.flatMap(([key, hook, role]) => {
    const at = ["agents", owner, "hooks", key];
    const names = written[key] ?? [];
    if (names.length > 0 && role !== "agent" && !callsModel) {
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
