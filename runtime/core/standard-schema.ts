import type { JsonSchema } from "./json-schema.js";

/**
 * A schema that follows both Standard Schema and Standard JSON Schema, as those of Zod 4 and ArkType do. It takes an
 * `Input`, and its validation gives an `Output`.
 */
export interface StandardSchema<Input = unknown, Output = Input> {
  readonly "~standard": {
    readonly version: 1;
    readonly vendor: string;
    readonly validate: (value: unknown) => StandardResult | Promise<StandardResult>;
    readonly jsonSchema: Readonly<
      Record<
        "input" | "output",
        (options: { target: "draft-2020-12"; libraryOptions?: Record<string, unknown> | undefined }) => object
      >
    >;
    /** It only carries the type parameters. */
    readonly types?: { readonly input: Input; readonly output: Output } | undefined;
  };
}

export type StandardResult =
  | { readonly value: unknown; readonly issues?: undefined }
  | {
      readonly issues: readonly {
        readonly message: string;
        readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
      }[];
    };

/** Either kind of schema. One from a library that offers no JSON Schema does not pass for the first. */
export type Schema<Input = unknown, Output = unknown> =
  (JsonSchema & { readonly "~standard"?: never }) | StandardSchema<Input, Output>;

/** A schema may be a function, as ArkType's are. */
export function isStandardSchema(schema: Schema | undefined): schema is StandardSchema {
  return schema?.["~standard"] !== undefined;
}
