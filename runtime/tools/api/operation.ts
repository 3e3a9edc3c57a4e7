import type { JsonSchema } from "../../core/json-schema.js";

/** One operation of a REST API, as plain data. */
export interface ApiOperation {
  /** In upper case. */
  readonly method: string;
  /** A template, such as `/invoices/{id}`. It may end in a fixed query. */
  readonly path: string;
  /** The address that it has in place of the API's base URL. */
  readonly baseUrl?: string;
  /** The templates of other operations that its arguments could spell, such as `/invoices/export`. */
  readonly otherPaths?: readonly string[];
  /**
   * The segments that lead on to other operations, such as `lines` for `/invoices/{id}/lines`, or `*` for any. No
   * argument in the path may hold one after a slash, since some servers decode `%2F` before they route.
   */
  readonly subpaths?: readonly string[];
  /** The document's `operationId`, where the tool's name differs from it. */
  readonly id?: string;
  readonly description?: string;
  /** An object schema of the parameters by name, and `body`. */
  readonly parameters: JsonSchema;
  /** How each parameter is sent. One that has no entry goes into the path if that names it, and else into the query. */
  readonly placements?: Readonly<Record<string, ApiPlacement>>;
  /** How the argument `body` is sent. Default: as JSON. */
  readonly body?: ApiBody;
  /** The `Accept` header. Default: JSON, and failing that anything. */
  readonly accept?: string;
  /** What the document says that a 2xx reply's body holds. It is not enforced. */
  readonly response?: JsonSchema;
}

export const STYLES = [
  "simple",
  "label",
  "matrix",
  "form",
  "spaceDelimited",
  "pipeDelimited",
  "tabDelimited",
  "deepObject",
] as const;

/** How a value becomes text. The styles are OpenAPI's, with `tabDelimited` for the `tsv` of version 2.0. */
export interface ApiEncoding {
  /** Default: `form` in a query or a form, and `simple` elsewhere. */
  readonly style?: (typeof STYLES)[number];
  /** Default: true for the `form` style alone. */
  readonly explode?: boolean;
  /** The media type that the value is written in. It takes the place of a style. */
  readonly type?: string;
  /** The value is a file, or a list of files: each the name of an artifact, or `{ text, filename? }`. */
  readonly file?: boolean;
}

export interface ApiPlacement extends Omit<ApiEncoding, "file"> {
  readonly in: "path" | "query" | "header";
  /** The name that is sent, where the argument's differs from it. */
  readonly name?: string;
}

export interface ApiBody extends Pick<ApiEncoding, "file"> {
  readonly type: string;
  /** For a form or a multipart body. An object in a field that has no entry is sent as JSON. */
  readonly fields?: Readonly<Record<string, ApiEncoding>>;
}

/** A variable in a path's template. */
export const PATH_VARIABLE: RegExp = /\{([^{}]+)\}/g;

export function descriptionOf({ description, method, path }: ApiOperation): string {
  return description ?? `${method} ${path}`;
}

/** Whether a request of this method changes nothing, so that it may be repeated and needs no approval by default. */
export function isSafeMethod(method: string): boolean {
  return method === "GET" || method === "HEAD";
}

/** Whether some call of the operation may wait for a person, under its API's `approval`. */
export function mayNeedApproval(approval: unknown, { method }: ApiOperation): boolean {
  return approval === undefined ? !isSafeMethod(method) : approval !== "never";
}

/** Matches the paths that a template stands for. Many servers ignore case, and a final slash. */
export function pathPattern(template: string, variable = "[^/]+"): RegExp {
  const literals = template.split(/\{[^{}]+\}/).map((text) => text.replace(/[^\w/]/g, "\\$&"));
  return new RegExp(`^${literals.join(variable)}/?$`, "i");
}
