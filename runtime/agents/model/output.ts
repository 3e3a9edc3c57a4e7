import { messageOf } from "../../core/error.js";
import type { Json } from "../../core/json.js";
import type { JsonSchema } from "../../core/json-schema.js";
import { isStandardSchema, type Schema, type StandardSchema } from "../../core/standard-schema.js";
import { parseExactJson, unfenced } from "../../values/model-json.js";
import { checkSchema } from "../../values/schema/keywords.js";
import { repair } from "../../values/schema/repair.js";
import { validate } from "../../values/schema/validate.js";
import { describeInput, describeOutput } from "../../values/standard/describe.js";
import { jsonFormOf } from "../../values/standard/json-form.js";
import { parse } from "../../values/standard/parse.js";

/** `value` is what the log holds. `parsed` is what a Standard Schema gave, which need not be JSON. */
export type ReadOutput =
  | { readonly ok: true; readonly value: Json; readonly parsed?: unknown }
  | { readonly ok: false; readonly problem: string };

/** A model agent's `output`, whichever kind of schema it has. */
export interface AgentOutput {
  /** What the model is asked for. */
  readonly asked: JsonSchema;
  /** What the log, the state and a calling agent get. */
  readonly response: JsonSchema;
  /** A problem is one that the model can mend. It throws for a fault of the schema's own. */
  read(text: string): ReadOutput | Promise<ReadOutput>;
}

export function agentOutput(schema: Schema, agentName: string): AgentOutput {
  const what = `the output of "${agentName}"`;
  if (!isStandardSchema(schema)) return reading(checkSchema(schema, what), schema, (value) => validate(schema, value));
  return reading(describeInput(schema, what), describeOutput(schema, what), (value) => parseOutput(schema, value));
}

function reading(
  asked: JsonSchema,
  response: JsonSchema,
  check: (value: Json) => ReadOutput | Promise<ReadOutput>,
): AgentOutput {
  const read: AgentOutput["read"] = (text) => {
    let value: Json;
    try {
      // Models that cannot be held to a schema often fence their JSON as Markdown.
      value = parseExactJson(unfenced(text)) as Json;
    } catch (error) {
      return { ok: false, problem: `it is not JSON (${messageOf(error)})` };
    }
    return check(repair(asked, value));
  };
  return { asked, response, read };
}

async function parseOutput(schema: StandardSchema, value: Json): Promise<ReadOutput> {
  // A library would overflow the stack on a value that is nested too deeply.
  const json = validate({}, value);
  const parsed = json.ok ? await parse(schema, json.value) : json;
  if (!parsed.ok) return parsed;
  const stored = jsonFormOf(parsed.value);
  if (!stored.ok) throw new TypeError(`what it gives must be stored, but ${stored.problem}`);
  return { ok: true, value: stored.value, parsed: parsed.value };
}
