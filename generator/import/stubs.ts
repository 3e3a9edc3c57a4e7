import { unlessEmpty } from "../records.js";
import type * as Written from "../source/spec-types.js";
import { asToolName, type Draft, lastPart, type Remark } from "./draft.js";
import type { Field } from "./field.js";

// A config names its functions, schemas and callbacks, and says nothing else about them.

export const AGENT_HOOKS = ["before_agent", "after_agent"] as const;
export const MODEL_HOOKS = ["before_model", "after_model", "before_tool", "after_tool"] as const;

export function functionStub(draft: Draft, reference: Field, longRunning: boolean): string {
  const dotted = reference.dottedName();
  return draft.once(["function", dotted, longRunning], () => {
    const name = draft.claim("functions", lastPart(dotted), asToolName(lastPart(dotted)), reference);
    draft.functions.set(name, { description: `TODO: describe ${name}.`, ...(longRunning && { long_running: true }) });
    draft.remarkOn("functions", name)(
      reference,
      `TODO: ${name} is a stub; give it the description, params and returns of ${dotted}, and write its handler`,
    );
    return name;
  });
}

export function typeStub(draft: Draft, reference: Field, remark: Remark): string {
  const dotted = codeName(reference, remark);
  return draft.once(["type", dotted], () => {
    const name = draft.claimType(lastPart(dotted));
    draft.types.set(name, "json");
    draft.remarkOn("types", name)(
      reference,
      `TODO: ${name} is a stub that takes any JSON; give it the fields of ${dotted}`,
    );
    return name;
  });
}

export function hookStubs(draft: Draft, config: Field, agent: string, callsModel: boolean): Written.Hooks | undefined {
  const remark = draft.remarkOn("agents", agent);
  const hooks = [...AGENT_HOOKS, ...(callsModel ? MODEL_HOOKS : [])].flatMap((hook) => {
    const names = config
      .get(`${hook}_callbacks`)
      .items()
      .map((callback) => {
        const dotted = codeName(callback, remark);
        // One handler serves only hooks that call it in the same way.
        const name = draft.once(["hook", dotted, hook.endsWith("_agent") || hook], () =>
          draft.claim("agents", lastPart(dotted), asToolName(lastPart(dotted)), callback, agent),
        );
        remark(callback, `TODO: the ${hook} hook ${name} is a stub; write its handler from ${dotted}`);
        return name;
      });
    if (new Set(names).size < names.length)
      remark(config.get(`${hook}_callbacks`), "a callback that is listed twice now runs once");
    return names.length > 0 ? [[hook, [...new Set(names)]]] : [];
  });
  return unlessEmpty(Object.fromEntries(hooks));
}

function codeName(reference: Field, remark: Remark): string {
  if (reference.key.endsWith("_code") && !reference.isMap) return reference.dottedName();
  const name = reference.allowOnly(["name", "args"]).required("name").dottedName();
  if (reference.get("args").isSet) remark(reference.get("args"), `the args of ${name} are left out`);
  return name;
}
