import { isStateKey } from "../../runtime/values/path.js";
import { quote } from "../diagnostics/suggest.js";
import type { ConfigField } from "./config-field.js";
import { type AddNote, type Draft, Names } from "./draft.js";

export function importOutputKey(field: ConfigField, addNote: AddNote): string | undefined {
  const written = field.optionalText();
  if (written === undefined || isStateKey(written)) return written;
  const [, scope = "", rest = ""] = /^((?:user|app|temp):)?(.*)$/s.exec(written) ?? [];
  const key = scope + rest.replace(/[^\p{L}\p{M}\p{N}_]/gu, "_").replace(/^(?![\p{L}_])/u, "_");
  addNote(field, `${quote(written)} cannot be a state key, so the answer is saved as ${key}`);
  return key;
}

/** The agents that save their answer, among `start` and all that it can start. */
export function savingAgents(draft: Draft, start: string): string[] {
  const reached = new Set([start]);
  for (const name of reached) {
    const { tools, transfer, sequence, parallel, loop, switch: choice } = draft.agents.get(name) ?? {};
    const cases = [...Object.values(choice?.cases ?? {}), ...(choice?.default ? [choice.default] : [])];
    for (const list of [tools, transfer, sequence, parallel, loop?.agents, cases])
      for (const next of list ?? []) reached.add(next);
  }
  return [...reached].filter((name) => draft.agents.get(name)?.save_as !== undefined);
}

function savedKeys(draft: Draft): string[] {
  return [...draft.agents.values()].flatMap((agent) => agent.save_as ?? []);
}

/** A state key that nothing imported so far saves or reads. */
export function claimKey(draft: Draft, wanted: string): string {
  const used = new Set([...savedKeys(draft), ...draft.reads.keys()]);
  let key = draft.keys.claim(wanted.replaceAll("-", "_"));
  while (used.has(key)) key = draft.keys.claim(key);
  return key;
}

/** In ADK, the branch that ends last overwrites the others' answer. A spec forbids that, so later branches get new keys. */
export function separateBranches(
  draft: Draft,
  branches: readonly string[],
  configs: ReadonlyMap<string, ConfigField>,
): void {
  const keys = new Names(savedKeys(draft));
  const saved = new Set<string>();
  for (const branch of branches) {
    const keysOfBranch = new Map<string, string>();
    for (const name of savingAgents(draft, branch)) {
      const [agent, config] = [draft.agents.get(name), configs.get(name)];
      if (agent?.save_as === undefined || !config) continue;
      const written = agent.save_as;
      const key = keysOfBranch.get(written) ?? (saved.has(written) ? keys.claim(written) : written);
      keysOfBranch.set(written, key);
      if (key === written) continue;
      draft.agents.set(name, { ...agent, save_as: key });
      draft.notesOn("agents", name)(
        config.get("output_key"),
        `a parallel branch also saves to ${written}, so this answer is saved as ${key}`,
      );
    }
    for (const key of keysOfBranch.values()) saved.add(key);
  }
}

/**
 * Declares the state keys that are read and never saved. They are optional, since a handler may set one during the run.
 */
export function declareUnsavedKeys(draft: Draft): void {
  const saved = new Set(savedKeys(draft));
  for (const [key, place] of draft.reads) {
    if (saved.has(key)) continue;
    draft.state.set(`${key}?`, "json");
    draft.notesOn("state", `${key}?`)(
      { place },
      `TODO: no agent saves ${key}; give it a type, and set it in a handler or when the run starts`,
    );
  }
}
