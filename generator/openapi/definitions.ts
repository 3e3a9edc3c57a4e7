import { posix } from "node:path";
import type { JsonSchema } from "../../runtime/core/json-schema.js";
import { compareText } from "../../runtime/values/compare-text.js";
import { compact } from "../../runtime/values/json.js";
import { refName, refTo, withDefinitions } from "../../runtime/values/schema/refs.js";
import { type DocumentNode, Unservable } from "./document-node.js";
import { claimName } from "./listing.js";

/** These keys of a document say nothing about what a schema below them stands for. */
const STRUCTURAL =
  /^(\d+|components|schemas?|definitions|\$defs|properties|items|(all|any|one)Of|paths|responses|content|\w+\/.*)$/;

/** The named schemas of one API. Each is converted once, after what refers to it, so that cycles close. */
export class Definitions {
  readonly #names = new Map<string, string>();
  readonly #ids = new Map<unknown, number>();
  readonly #taken = new Set<string>();
  readonly #waiting = new Map<string, () => JsonSchema>();
  readonly #schemas: Record<string, JsonSchema> = Object.create(null);
  readonly #failures = new Map<string, Unservable>();

  /** A reference to what `convert` gives. The same nodes with the same `variant`, which ends the name, share one. */
  refer(nodes: readonly DocumentNode[], variant: string, convert: () => JsonSchema): string {
    for (const { value } of nodes) if (!this.#ids.has(value)) this.#ids.set(value, this.#ids.size);
    const key = `${nodes.map(({ value }) => this.#ids.get(value))} ${variant}`;
    let name = this.#names.get(key);
    if (name === undefined) {
      name = claimName(nameOf(nodes.at(-1)) + variant, this.#taken);
      this.#names.set(key, name);
      this.#waiting.set(name, convert);
    }
    return refTo(name);
  }

  /** Converts all that is waiting, and throws if these schemas reach a definition that cannot be converted. */
  settle(schemas: readonly JsonSchema[]): void {
    for (const [name, convert] of this.#waiting) {
      this.#waiting.delete(name);
      try {
        this.#schemas[name] = convert();
      } catch (error) {
        if (!(error instanceof Unservable)) throw error;
        this.#schemas[name] = {};
        this.#failures.set(name, error);
      }
    }
    const reached = this.#failures.size > 0 ? Object.keys(this.reachedBy(schemas)) : [];
    const [failure] = reached.flatMap((name) => this.#failures.get(name) ?? []);
    if (failure) throw failure;
  }

  /** In the order of their names, so that one more operation moves none of them. */
  reachedBy(schemas: readonly JsonSchema[]): Record<string, JsonSchema> {
    const { $defs = {} } = withDefinitions({ anyOf: schemas }, this.#schemas);
    return Object.fromEntries(Object.entries($defs).sort(([a], [b]) => compareText(a, b)));
  }

  /** Lets a definition admit anything if it is one of its own choices, since a check of it would never end. */
  openEndlessChoices(): void {
    const states = new Map<string, "entered" | "done">();
    const isEndless = ({ $ref, anyOf = [] }: JsonSchema): boolean =>
      ($ref !== undefined && leadsBack(refName($ref))) || anyOf.some(isEndless);
    const leadsBack = (name: string): boolean => {
      if (states.has(name)) return states.get(name) === "entered";
      states.set(name, "entered");
      const schema = this.#schemas[name] ?? {};
      if (isEndless(schema)) this.#schemas[name] = compact<JsonSchema>({ description: schema.description });
      states.set(name, "done");
      return false;
    };
    for (const name of Object.keys(this.#schemas)) leadsBack(name);
  }
}

function nameOf(node: DocumentNode | undefined): string {
  const keys = node?.keys ?? [];
  const isComponent = /^(schemas|definitions|\$defs)$/.test(keys.at(-2) ?? "");
  const words = isComponent ? keys.slice(-1) : keys.filter((key) => !STRUCTURAL.test(key)).slice(-3);
  const name = words.join("_") || posix.parse(node?.file.path ?? "").name;
  return name.replace(/[^\w.-]+/g, "_").replace(/^_+|_+$/g, "") || "Schema";
}
