import { unlessEmpty } from "../records.js";
import type * as Written from "../source/spec-types.js";
import { AGENT_HOOKS, COMMON_KEYS, MODEL_HOOKS } from "./agent-class.js";
import type { ConfigField } from "./config-field.js";
import { type AddNote, asToolName, type Draft, lastPart } from "./draft.js";

// A config names its functions, schemas and callbacks, and says nothing else about them.

export function functionStub(draft: Draft, reference: ConfigField, longRunning: boolean): string {
  const dotted = reference.dottedName();
  return draft.once(["function", dotted, longRunning], () => {
    const name = draft.claim("functions", lastPart(dotted), asToolName(lastPart(dotted)), reference);
    draft.functions.set(name, { description: `TODO: describe ${name}.`, ...(longRunning && { long_running: true }) });
    draft.notesOn("functions", name)(
      reference,
      `TODO: ${name} is a stub; give it the description, params and returns of ${dotted}, and write its handler`,
    );
    return name;
  });
}

/** `agents` are those beneath it, which were imported. */
export function customStub(
  config: ConfigField,
  name: string,
  why: string,
  agents: readonly string[],
  addNote: AddNote,
): Written.Agent {
  const runs = agents.length > 0 ? `, which runs ${[...new Set(agents)].join(", ")} with ctx.runAgent` : "";
  addNote(config.get("agent_class"), `TODO: ${name} is a stub, since ${why}; write its handler${runs}`);
  for (const field of config.fields(COMMON_KEYS)) addNote(field, `${field.key} is left out; move it into the handler`);
  return { custom: true };
}

export function typeStub(draft: Draft, reference: ConfigField, addNote: AddNote): string {
  const dotted = codeName(reference, addNote);
  return draft.once(["type", dotted], () => {
    const name = draft.claimType(lastPart(dotted));
    draft.types.set(name, "json");
    draft.notesOn("types", name)(
      reference,
      `TODO: ${name} is a stub that takes any JSON; give it the fields of ${dotted}`,
    );
    return name;
  });
}

export function hookStubs(
  draft: Draft,
  config: ConfigField,
  agent: string,
  callsModel: boolean,
): Written.Hooks | undefined {
  const addNote = draft.notesOn("agents", agent);
  const hooks = [...AGENT_HOOKS, ...(callsModel ? MODEL_HOOKS : [])].flatMap((hook) => {
    const names = config
      .get(`${hook}_callbacks`)
      .items()
      .map((callback) => {
        const dotted = codeName(callback, addNote);
        // One handler serves only hooks that call it in the same way.
        const signature = hook.endsWith("_agent") ? "agent" : hook;
        const name = draft.once(["hook", dotted, signature], () =>
          draft.claim("agents", lastPart(dotted), asToolName(lastPart(dotted)), callback, agent),
        );
        addNote(callback, `TODO: the ${hook} hook ${name} is a stub; write its handler from ${dotted}`);
        return name;
      });
    if (new Set(names).size < names.length)
      addNote(config.get(`${hook}_callbacks`), "a callback that is listed twice now runs once");
    return names.length > 0 ? [[hook, [...new Set(names)]]] : [];
  });
  return unlessEmpty(Object.fromEntries(hooks));
}

function codeName(reference: ConfigField, addNote: AddNote): string {
  if (reference.key.endsWith("_code") && !reference.isMap) return reference.dottedName();
  const name = reference.allowOnly(["name", "args"]).required("name").dottedName();
  if (reference.get("args").isSet) addNote(reference.get("args"), `the args of ${name} are left out`);
  return name;
}
