import type { EnvValue, FunctionDeclaration } from "../../../runtime/app/declaration.js";
import type { Section, Spec } from "../../ir.js";
import { importedFrom } from "../../ir-queries.js";
import { markdownCode as code } from "../escape.js";

/** In the order of a table's rows: what acts on the world comes first. */
export const VERBS = [
  "**write**",
  "run",
  "call",
  "read",
  "import",
  "pass on",
  "send to",
  "see",
  "save to",
  "start",
  "consult",
  "transfer to",
  "end",
] as const;

export type Verb = (typeof VERBS)[number];

/** One thing that an agent may do, in Markdown. */
export interface Grant {
  readonly verb: Verb;
  readonly what: string;
  /** The agents, toolsets, APIs and sandboxes that lead to it. */
  readonly through: readonly string[];
  /** The imported spec that declares it. */
  readonly origin?: string | undefined;
}

export function grant(verb: Verb, what: string): Grant {
  return { verb, what, through: [] };
}

/** The grants of what `name` holds. */
export function via(name: string, grants: readonly Grant[]): Grant[] {
  return grants.map((inner) => ({ ...inner, through: [name, ...inner.through] }));
}

/** Says which spec declares an imported entry. A grant that says so already came from further down. */
export function withOrigin(spec: Spec, section: Section, name: string, grants: readonly Grant[]): Grant[] {
  const origin = importedFrom(spec, section, name)?.file;
  return grants.map((one) => ({ ...one, origin: one.origin ?? origin }));
}

export function shown(value: EnvValue): string {
  return typeof value === "string" ? value : `$${value.fromEnv}`;
}

export function originOf(value: EnvValue): string {
  return typeof value === "string" ? ", set in the spec" : `, from the host's ${code(value.fromEnv)}`;
}

export function conditionsOf({ approval, scopes }: Pick<FunctionDeclaration, "approval" | "scopes">): string {
  const conditions: string[] = [];
  if (approval)
    conditions.push(approval === "always" ? "after approval" : `after approval when ${code(approval.when)}`);
  if (scopes?.length)
    conditions.push(`with the ${scopes.length > 1 ? "scopes" : "scope"} ${scopes.map(code).join(" and ")}`);
  return conditions.map((condition) => `, ${condition}`).join("");
}
