// What the standard leaves to each library. Any other library gets the standard's own calls, with no options.
import type { JsonSchema } from "../../core/json-schema.js";
import type { StandardResult, StandardSchema } from "../../core/standard-schema.js";
import { getOwn } from "../json.js";

/** What a schema takes, or what its validation gives. */
export type Side = "input" | "output";

type Options = Record<string, unknown>;

interface ZodSchema {
  readonly def?: { readonly type: string; readonly coerce?: boolean };
  safeParseAsync?(value: unknown): Promise<{ data?: unknown; error?: Extract<StandardResult, { issues: object }> }>;
}

interface ValibotStep {
  readonly valibotAction: { readonly kind: string; readonly type: string };
  readonly jsonSchema: object;
  readonly errors: readonly string[] | undefined;
}

const AS_TEXT: Readonly<Record<string, JsonSchema>> = {
  date: { type: "string", format: "date-time" },
  bigint: { type: "string", pattern: "^-?\\d+$" },
};

/** These wrap another schema, and only their own value is not JSON. */
const ZOD_WRAPPERS = /^(default|prefault|catch)$/;
const VALIBOT_KEEPS_TYPE = /^(trim.*|to_(lower|upper)_case|to_(min|max)_value|normalize|brand|flavor|readonly)$/;

/** A rule that JSON Schema cannot state is left to the library. A type that no JSON value has is refused as an input. */
const OPTIONS: Readonly<Record<string, (side: Side) => Options>> = {
  zod: (side) => ({
    unrepresentable({ zodSchema: { def } }: { zodSchema: ZodSchema }): JsonSchema | "any" | "throw" {
      const type = def?.type ?? "";
      if (side === "output" || def?.coerce) return getOwn(AS_TEXT, type) ?? "any";
      return ZOD_WRAPPERS.test(type) ? "any" : "throw";
    },
  }),
  arktype: (side) => ({
    fallback: {
      date(): JsonSchema | undefined {
        if (side === "input") throw new TypeError("a Date is not JSON");
        return AS_TEXT.date;
      },
    },
  }),
  valibot: (side) => ({
    errorMode: side === "input" ? "throw" : "ignore",
    overrideAction({ valibotAction: { kind, type }, jsonSchema, errors }: ValibotStep): object {
      const changesType = errors && kind === "transformation" && !VALIBOT_KEEPS_TYPE.test(type);
      return side === "output" && changesType ? {} : jsonSchema;
    },
  }),
};

export function libraryOptions(vendor: string, side: Side): Options | undefined {
  return getOwn(OPTIONS, vendor)?.(side);
}

/**
 * Zod's standard `validate` makes a first, synchronous attempt, and drops the promises of that. An async refinement would
 * run twice, and one that throws would end the process with an unhandled rejection.
 */
export async function runValidation(schema: StandardSchema & ZodSchema, value: unknown): Promise<StandardResult> {
  const standard = schema["~standard"];
  if (standard.vendor !== "zod" || !schema.safeParseAsync) return standard.validate(value);
  const { data, error } = await schema.safeParseAsync(value);
  return error ?? { value: data };
}
