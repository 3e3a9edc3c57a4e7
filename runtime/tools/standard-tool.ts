import { AdkError } from "../core/error.js";
import type { JsonObject } from "../core/json.js";
import type { StandardSchema } from "../core/standard-schema.js";
import type { Checked, Tool } from "../core/tool.js";
import { opened } from "../values/schema/merge.js";
import { validate } from "../values/schema/validate.js";
import { describeInput, describeOutput } from "../values/standard/describe.js";
import { jsonFormOf } from "../values/standard/json-form.js";
import { parse } from "../values/standard/parse.js";
import { withShownDefaults } from "../values/standard/shown-defaults.js";
import { invalidArguments, keepParsed, parsedOf } from "./checked-arguments.js";

/**
 * `tool`, whose handlers now get what the schema makes of a call's JSON. The log, the hooks and an approval hold that
 * JSON, so a call that resumes is parsed from it anew, and no transform is given its own result.
 */
export function withStandardParameters(tool: Tool, schema: StandardSchema): Tool {
  const what = `the parameters of "${tool.name}"`;
  const parameters = describeInput(schema, what);
  const { type = "object" } = opened(parameters, parameters);
  if (![type].flat().includes("object"))
    throw new AdkError("config", `the schema of ${what} must be of an object, with a field for each argument`);

  async function validateArguments(given: JsonObject): Promise<Checked<JsonObject>> {
    const json = validate({ type: "object" }, given);
    if (!json.ok) return json;
    const args = json.value as JsonObject;
    const parsed = await parse(schema, structuredClone(args));
    if (!parsed.ok) return parsed;
    keepParsed(args, schema, parsed.value);
    return { ok: true, value: args };
  }

  /** Arguments that did not come through a call's steps are parsed here. The type is the one that `tool` pretends to take. */
  async function withParsed<T>(args: JsonObject, use: (parsed: JsonObject) => T): Promise<T> {
    const known = parsedOf(args, schema);
    if (known) return use(known.value as JsonObject);
    const checked = await validateArguments(args);
    if (!checked.ok) throw invalidArguments(tool.name, checked.problem);
    return withParsed(checked.value, use);
  }

  const { needsApproval, execute } = tool;
  return {
    ...tool,
    parameters,
    validateArguments,
    execute: (args, ctx) => withParsed(args, (parsed) => execute(parsed, ctx)),
    ...(needsApproval && {
      needsApproval: async (args, ctx) => withParsed(args, (parsed) => needsApproval(parsed, ctx)),
      argumentsToShow: async (args) =>
        withParsed(args, (parsed) => withShownDefaults(schema, parameters, args, parsed)),
    }),
  };
}

/** `tool`, whose result is now the JSON form of what the schema makes of it. */
export function withStandardResponse(tool: Tool, schema: StandardSchema): Tool {
  return {
    ...tool,
    response: describeOutput(schema, `the response of "${tool.name}"`),
    async validateResult(result) {
      const parsed = await parse(schema, result);
      return parsed.ok ? jsonFormOf(parsed.value) : parsed;
    },
  };
}
