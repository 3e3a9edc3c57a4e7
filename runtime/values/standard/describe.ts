import { AdkError, messageOf } from "../../core/error.js";
import type { JsonSchema } from "../../core/json-schema.js";
import type { StandardSchema } from "../../core/standard-schema.js";
import { getOwn } from "../json.js";
import { inOwnKeywords } from "./own-keywords.js";
import { libraryOptions, type Side } from "./vendors.js";

const CURES: Readonly<Record<string, string>> = {
  zod: 'use Zod 4.2 or later, imported from "zod"; with zod/mini, pass z.toJSONSchema(schema, { io: "input" })',
  valibot: "wrap it in toStandardJsonSchema() from @valibot/to-json-schema",
};

/** What a model is to write for the schema. `what` is such as `the output of "a"`. */
export function describeInput(schema: StandardSchema, what: string): JsonSchema {
  checkStandard(schema, what);
  try {
    return converted(schema, "input");
  } catch (error) {
    const cure = "A model writes only JSON, so take a JSON type there, such as a string, and transform it";
    const reason = messageOf(error).replace(/\.$/, "");
    throw new AdkError("config", `the schema of ${what} has no JSON Schema: ${reason}. ${cure}`, { cause: error });
  }
}

/** The JSON form of what the schema gives. Where its library cannot tell, as after a transform, that is any value. */
export function describeOutput(schema: StandardSchema, what: string): JsonSchema {
  checkStandard(schema, what);
  try {
    return converted(schema, "output");
  } catch {
    return {};
  }
}

function checkStandard({ "~standard": { vendor, validate, jsonSchema } }: StandardSchema, what: string): void {
  if (typeof validate !== "function")
    throw new AdkError("config", `the schema of ${what} cannot validate; pass its JSON Schema instead`);
  if (typeof jsonSchema?.input === "function") return;
  const cure = getOwn(CURES, vendor) ?? `use a version of ${vendor} with Standard JSON Schema, or pass a JSON Schema`;
  throw new AdkError("config", `the schema of ${what} offers no JSON Schema to show a model; ${cure}`);
}

function converted({ "~standard": { vendor, jsonSchema } }: StandardSchema, side: Side): JsonSchema {
  const options = { target: "draft-2020-12", libraryOptions: libraryOptions(vendor, side) } as const;
  return inOwnKeywords(jsonSchema[side](options), side);
}
