import { parse } from "yaml";
import type { Json } from "../../runtime/core/json.js";
import { isRecord } from "../../runtime/values/json.js";
import type { Place } from "../diagnostics/diagnostic.js";
import { quote, suggestion } from "../diagnostics/suggest.js";
import { parseYaml } from "../source/parse-yaml.js";
import { Source } from "../source/source.js";
import { type ReadFile, readText, TextFile } from "../source/text-file.js";
import { dataOf, type Path } from "../source/tree.js";

/** Ends an import. Its message never quotes a line, which could hold a secret. */
export class Refusal extends Error {
  constructor(
    readonly place: Place,
    message: string,
  ) {
    super(message);
  }
}

/** A value of a config file, read as loosely as ADK's Pydantic models read it. */
export class ConfigField {
  constructor(
    readonly source: Source,
    readonly path: Path,
    readonly value: Json | undefined,
  ) {}

  get key(): string {
    return String(this.path.findLast((step) => typeof step === "string") ?? "the config");
  }

  get place(): Place {
    return this.source.placeOf({ keyOf: this.path });
  }

  get isSet(): boolean {
    return this.value !== undefined && this.value !== null;
  }

  get isMap(): boolean {
    return isRecord(this.value);
  }

  refusal(message: string): Refusal {
    return new Refusal(this.place, message);
  }

  get(key: string): ConfigField {
    const map = this.#map();
    return new ConfigField(this.source, [...this.path, key], Object.hasOwn(map, key) ? map[key] : undefined);
  }

  required(key: string): ConfigField {
    const field = this.get(key);
    if (!field.isSet) throw field.refusal(`${this.key} needs ${quote(key)}`);
    return field;
  }

  /** The fields that are set, other than those named. */
  fields(except: readonly string[] = []): ConfigField[] {
    return Object.keys(this.#map())
      .map((key) => this.get(key))
      .filter(({ isSet, key }) => isSet && !except.includes(key));
  }

  allowOnly(keys: readonly string[], owner = this.key): this {
    const unknown = Object.keys(this.#map()).find((key) => !keys.includes(key));
    if (unknown === undefined) return this;
    throw this.get(unknown).refusal(`${owner} has no key ${quote(unknown)}${suggestion(unknown, keys)}`);
  }

  items(): ConfigField[] {
    const list = this.value ?? [];
    if (!Array.isArray(list)) throw this.refusal(`${this.key} must be a list`);
    return list.map((item, index) => new ConfigField(this.source, [...this.path, index], item));
  }

  text(): string {
    if (typeof this.value !== "string") throw this.refusal(`${this.key} must be text`);
    return this.value;
  }

  optionalText(): string | undefined {
    return (this.isSet && this.text()) || undefined;
  }

  flag(): boolean {
    const word = typeof this.value === "object" && this.isSet ? "" : String(this.value ?? false);
    if (/^(true|yes|on|t|y|1)$/i.test(word)) return true;
    if (/^(false|no|off|f|n|0)$/i.test(word)) return false;
    throw this.refusal(`${this.key} must be true or false`);
  }

  number(): number {
    const { value } = this;
    const number = typeof value === "string" && value.trim() ? Number(value.replaceAll("_", "")) : value;
    if (typeof number !== "number" || !Number.isFinite(number)) throw this.refusal(`${this.key} must be a number`);
    return number;
  }

  integer(): number {
    if (!Number.isSafeInteger(this.number())) throw this.refusal(`${this.key} must be a whole number`);
    return this.number();
  }

  /** Reads the dotted path of something in the project's code. The path is shown to the user, and is never loaded. */
  dottedName(): string {
    if (/^\.?([^\s.]+\.)+[^\s.]+$|^\.[^\s.]+$/.test(this.text())) return this.text();
    throw this.refusal(`${this.key} must be a dotted path, such as my_package.my_module.my_name`);
  }

  #map(): Readonly<Record<string, Json>> {
    if (this.isSet && !this.isMap) throw this.refusal(`${this.key} must be a map of keys and values here`);
    return (this.value ?? {}) as Record<string, Json>;
  }
}

/** Opens a config file that is named at `reference`. */
export function openConfig(
  path: string,
  read: ReadFile,
  reference: Place,
): { config: ConfigField; repeatedKeys: readonly Place[] } {
  const file = readText(path, read, () => reference);
  if (!(file instanceof TextFile)) throw new Refusal(file, file.message);
  const { root, diagnostics } = parseYaml(file);
  const fault = diagnostics.find(({ code }) => code !== "duplicate-key");
  if (fault) throw new Refusal(fault, fault.message);
  if (root?.kind !== "map")
    throw new Refusal(file.placeOf({ start: 0, end: 0 }), "an agent's config must be a map of keys and values");
  // ADK keeps the last of a repeated key, and the tree keeps the first. Aliases are known to be within the limit.
  const data: Json =
    diagnostics.length === 0 ? dataOf(root) : parse(file.text, { uniqueKeys: false, merge: true, maxAliasCount: -1 });
  return { config: new ConfigField(new Source(file, root, []), [], data), repeatedKeys: diagnostics };
}
