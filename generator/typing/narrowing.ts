import { parsePath } from "../../runtime/values/path.js";
import type { Spec, Type } from "../ir.js";
import { alternativesOf, reachableFrom, saveKeyOf } from "../ir-queries.js";

/** Whether the value at these fields of a key can be of this one of its types. */
export type Narrowing = (fields: readonly string[], type: Type) => boolean;

/** What the switches through which alone an agent runs say of the tagged unions in a key. */
export function narrowingOf(agent: string, key: string, spec: Spec): Narrowing {
  const tests = [...spec.agents].flatMap(([name, choice]): Narrowing[] => {
    const by = choice.kind === "switch" ? parsePath(choice.by) : undefined;
    if (choice.kind !== "switch" || by?.key !== key || by.fields.length === 0) return [];
    const beneath = reachableFrom(name, spec);
    const isOnlyBeneath = beneath.has(agent) && !reachableFrom(spec.root, spec, ({ from }) => from !== name).has(agent);
    if (!isOnlyBeneath || [...beneath].some((other) => saveKeyOf(spec.agents.get(other)) === key)) return [];
    const leadsThere = (value: string): boolean => {
      const target = Object.hasOwn(choice.cases, value) ? choice.cases[value] : choice.default;
      return target !== undefined && reachableFrom(target, spec).has(agent);
    };
    const [holder, tagName] = [by.fields.slice(0, -1).join(), by.fields.at(-1)];
    return [
      (fields, type) => {
        const tag =
          type.kind === "object" && fields.join() === holder && type.fields.find((one) => one.name === tagName);
        if (!tag || tag.optional) return true;
        return alternativesOf(tag.type, spec.types).some(
          (one) => one.kind !== "enum" || one.values.map(String).some(leadsThere),
        );
      },
    ];
  });
  return (fields, type) => tests.every((test) => test(fields, type));
}
