import type { JsonSchema } from "../../core/json-schema.js";

/** One operation of a REST API, as plain data. */
export interface ApiOperation {
  /** In upper case. */
  readonly method: string;
  /** A template, such as `/invoices/{id}`. */
  readonly path: string;
  /** The document's `operationId`, where the tool's name differs from it. */
  readonly id?: string;
  readonly description?: string;
  /** An object schema of the parameters by name, and `body`. */
  readonly parameters: JsonSchema;
  /** What the document says that a 2xx reply holds. It is not enforced. */
  readonly response?: JsonSchema;
}
