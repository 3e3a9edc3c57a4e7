import type { JsonSchema } from "../../runtime/core/json-schema.js";
import { type ApiOperation, isSafeMethod } from "../../runtime/tools/api/operation.js";
import { compact } from "../../runtime/values/json.js";
import { quote } from "../diagnostics/suggest.js";
import { unlessEmpty } from "../records.js";
import { bodyOf } from "./bodies.js";
import { Definitions } from "./definitions.js";
import type { OpenApiDocument } from "./document.js";
import { Unservable } from "./document-node.js";
import type { ListedOperation } from "./listing.js";
import { type OtherPaths, otherPathsAmong } from "./other-paths.js";
import { type Argument, declaredParameters, parameterArguments } from "./parameters.js";
import { repliesOf } from "./replies.js";
import { SchemaConverter } from "./schemas.js";
import { isWholeAddress, ownServerOf, serverOf } from "./servers.js";

/** What the spec says of the API. */
export interface ApiSettings {
  /** The names of its headers. */
  readonly headers: readonly string[];
  readonly hasBaseUrl: boolean;
}

/** Reads the chosen operations of one document into the data that the runtime calls them by. */
export class OperationReader {
  readonly #converter: SchemaConverter;
  readonly #otherPathsOf: (operation: ListedOperation) => OtherPaths;
  readonly #settings: ApiSettings;
  readonly #served: JsonSchema[] = [];

  constructor(document: OpenApiDocument, all: readonly ListedOperation[], settings: ApiSettings) {
    this.#converter = new SchemaConverter(document, new Definitions());
    this.#otherPathsOf = otherPathsAmong(all);
    this.#settings = settings;
  }

  /** It throws `Unservable` for an operation that cannot be a tool. */
  read(listed: ListedOperation): ApiOperation {
    const { name, id, method, path, node } = listed;
    if (method === "TRACE") throw new Unservable("a TRACE request would give the credentials to the model", node);
    if (!path.startsWith("/") || /\?.*\{|\/\.\.?(\/|$)|\\/s.test(path))
      throw new Unservable(`${quote(path)} is not the template of a path`, node);
    const declared = declaredParameters(listed, this.#converter.document);
    const given = parameterArguments(listed, declared, this.#converter, this.#settings.headers);
    const described = bodyOf(listed, declared, this.#converter);
    if (described?.isRequired && isSafeMethod(method))
      throw new Unservable(`a ${method} request cannot have a body`, described.node);
    const body = isSafeMethod(method) ? undefined : described;
    const parameters = objectOf(body ? [...given, { ...body, name: "body" }] : given);
    const { accept, response } = repliesOf(listed, this.#converter);
    const baseUrl = this.#baseUrlOf(listed);
    const schemas = response ? [parameters, response] : [parameters];
    this.#converter.definitions.settle(schemas);
    this.#served.push(...schemas);
    const texts = ["summary", "description"].map((key) => node.text(key)?.trim());
    return compact<ApiOperation>({
      method,
      path,
      baseUrl,
      ...this.#otherPathsOf(listed),
      id: id === name ? undefined : id,
      description:
        [...new Set([node.get("deprecated") === true && "Deprecated.", ...texts])].filter(Boolean).join("\n\n") ||
        undefined,
      parameters,
      placements: unlessEmpty(
        Object.fromEntries(given.flatMap((one) => (one.placement ? [[one.name, one.placement]] : []))),
      ),
      body: body?.sent,
      accept,
      response,
    });
  }

  /** The named schemas that the operations read so far reach. */
  schemas(): Record<string, JsonSchema> {
    this.#converter.definitions.openEndlessChoices();
    return this.#converter.definitions.reachedBy(this.#served);
  }

  /** With `base_url`, every request goes there, whatever server an operation names. */
  #baseUrlOf(listed: ListedOperation): string | undefined {
    const own = this.#settings.hasBaseUrl ? undefined : ownServerOf(listed);
    const usual = serverOf(this.#converter.document);
    if (own === undefined || own === usual) return undefined;
    const whole = own.startsWith("/") && URL.canParse(own, usual) ? new URL(own, usual).href : own;
    if (isWholeAddress(whole)) return whole;
    throw new Unservable(`its server, ${quote(own)}, is not a whole address; set base_url`, listed.node);
  }
}

function objectOf(all: readonly Argument[]): JsonSchema {
  return compact<JsonSchema>({
    type: "object",
    properties: Object.fromEntries(all.map(({ name, schema }) => [name, schema])),
    required: unlessEmpty(all.filter(({ isRequired }) => isRequired).map(({ name }) => name)),
    additionalProperties: false,
  });
}
