import type { JsonSchema } from "../../core/json-schema.js";
import { refName, withDefinitions } from "../../values/schema/refs.js";

type Definitions = NonNullable<JsonSchema["$defs"]>;

/** Tells apart the types that different tools give one name, in time that is linear where they all agree. */
export class Meanings {
  readonly #texts = new Map<JsonSchema, string>();
  /** The definition that each name was first met with. */
  readonly #usual = new Map<string, JsonSchema>();
  readonly #unusual = new WeakMap<Definitions, ReadonlySet<string>>();
  readonly #known = new WeakMap<Definitions, Map<string, string>>();

  /** The same text for two references only if they, and all that they reach, are defined alike. */
  of($ref: string, definitions: Definitions): string {
    const unusual = this.#unusualIn(definitions);
    const usual = JSON.stringify(refName($ref));
    if (unusual.size === 0) return usual;
    const known = this.#known.get(definitions) ?? new Map<string, string>();
    const meaning =
      known.get($ref) ??
      Object.entries(withDefinitions({ $ref }, definitions).$defs ?? {}).reduce(
        (text, [name, schema]) => (unusual.has(name) ? text + JSON.stringify(name) + this.#textOf(schema) : text),
        usual,
      );
    this.#known.set(definitions, known.set($ref, meaning));
    return meaning;
  }

  #unusualIn(definitions: Definitions): ReadonlySet<string> {
    const known = this.#unusual.get(definitions);
    if (known) return known;
    const unusual = new Set<string>();
    for (const [name, schema] of Object.entries(definitions)) {
      const usual = this.#usual.get(name) ?? schema;
      this.#usual.set(name, usual);
      if (usual !== schema && this.#textOf(usual) !== this.#textOf(schema)) unusual.add(name);
    }
    this.#unusual.set(definitions, unusual);
    return unusual;
  }

  #textOf(schema: JsonSchema): string {
    const text = this.#texts.get(schema) ?? JSON.stringify(schema);
    this.#texts.set(schema, text);
    return text;
  }
}
