import { AdkError } from "../core/error.js";
import type { JsonObject } from "../core/json.js";
import type { StandardSchema } from "../core/standard-schema.js";
import { isLiteralObject } from "../values/json.js";

interface ParsedArguments {
  readonly schema: StandardSchema;
  readonly value: unknown;
}

/** What a Standard Schema made of a call's arguments. Only the JSON passes through the call's steps. */
const parsed = new WeakMap<JsonObject, ParsedArguments>();

export function keepParsed(args: JsonObject, schema: StandardSchema, value: unknown): void {
  parsed.set(args, { schema, value });
}

export function parsedOf(args: JsonObject, schema: StandardSchema): ParsedArguments | undefined {
  const known = parsed.get(args);
  return known?.schema === schema ? known : undefined;
}

/** A copy that can be changed without changing what runs, and that need not be parsed again. */
export function copyOfArguments(args: JsonObject): JsonObject {
  const copy = structuredClone(args);
  const known = parsed.get(args);
  if (known) keepParsed(copy, known.schema, copyOfData(known.value));
  return copy;
}

/** An instance of a class is shared, since a copy would lose its methods. */
function copyOfData(value: unknown): unknown {
  if (value instanceof Date) return new Date(value);
  if (Array.isArray(value)) return value.map(copyOfData);
  if (!isLiteralObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, copyOfData(item)]));
}

export function invalidArguments(tool: string, problem: string): AdkError {
  return new AdkError("tool", `invalid arguments for ${tool}: ${problem}`, { code: "invalid_arguments" });
}
