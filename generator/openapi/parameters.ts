import type { JsonSchema } from "../../runtime/core/json-schema.js";
import { isOpenHeader } from "../../runtime/tools/api/headers.js";
import { type ApiPlacement, PATH_VARIABLE } from "../../runtime/tools/api/operation.js";
import { isHeaderName } from "../../runtime/values/headers.js";
import { compact } from "../../runtime/values/json.js";
import { quote } from "../diagnostics/suggest.js";
import type { OpenApiDocument } from "./document.js";
import { type DocumentNode, Unservable } from "./document-node.js";
import { encodingOf } from "./encodings.js";
import { claimName, type ListedOperation } from "./listing.js";
import { descriptionOf, type SchemaConverter } from "./schemas.js";

/** Where parameters share a name, the one in the earlier place keeps it. */
const PLACES = ["path", "query", "header"] as const;

export interface Argument {
  readonly name: string;
  readonly schema: JsonSchema;
  readonly isRequired: boolean;
  /** Left out where the runtime's default holds. */
  readonly placement?: ApiPlacement | undefined;
}

/** The parameters of an operation's path and its own, which replace those of the same name and place. */
export function declaredParameters({ node, pathItem }: ListedOperation, document: OpenApiDocument): DocumentNode[] {
  const all = [...pathItem.children("parameters"), ...node.children("parameters")].map((one) => document.resolved(one));
  const keyOf = (one: DocumentNode): string =>
    `${one.get("in")} ${one.get("in") === "header" ? nameOf(one).toLowerCase() : nameOf(one)}`;
  return [...new Map(all.map((one) => [keyOf(one), one])).values()];
}

export function nameOf(parameter: DocumentNode): string {
  return String(parameter.get("name") ?? "");
}

/** `headers` names those that the spec sets, which are no arguments. */
export function parameterArguments(
  { path }: ListedOperation,
  declared: readonly DocumentNode[],
  converter: SchemaConverter,
  headers: readonly string[],
): Argument[] {
  const variables = new Set(Array.from(path.matchAll(PATH_VARIABLE), ([, name = ""]) => name));
  const fixed = new URLSearchParams(path.split("?")[1]);
  for (const parameter of declared) checkPlace(parameter, headers);
  const within = (place: string): DocumentNode[] => declared.filter((one) => one.get("in") === place);
  const offered = {
    // A document may forget to declare a variable of its path, or declare one that the path lacks.
    path: [...variables].map((name) => [name, within("path").find((one) => nameOf(one) === name)] as const),
    query: within("query").flatMap((one) => (fixed.has(nameOf(one)) ? [] : [[nameOf(one), one] as const])),
    header: within("header").flatMap((one) =>
      isOpenHeader(nameOf(one), headers) ? [[nameOf(one), one] as const] : [],
    ),
  };
  const wanted = new Set(PLACES.flatMap((place) => offered[place].map(([name]) => name)));
  const taken = new Set(["body"]);
  return PLACES.flatMap((place) =>
    offered[place].map(([sent, parameter]): Argument => {
      const name = taken.has(sent) ? claimName(`${sent}_${place}`, wanted) : sent;
      taken.add(name);
      const [content] = parameter?.children("content") ?? [];
      const encoding = content ? { type: content.key } : parameter && encodingOf(parameter, place, converter.document);
      const placement = compact<ApiPlacement>({ in: place, name: name === sent ? undefined : sent, ...encoding });
      return {
        name,
        schema: parameter ? schemaOf(parameter, content, converter) : { type: "string" },
        isRequired: place === "path" || parameter?.get("required") === true,
        placement: place === "header" || Object.keys(placement).length > 1 ? placement : undefined,
      };
    }),
  );
}

function checkPlace(parameter: DocumentNode, headers: readonly string[]): void {
  const [name, place] = [nameOf(parameter), String(parameter.get("in"))];
  if (name === "" && place !== "body") throw new Unservable("a parameter has no name", parameter);
  if (place === "header" && !isHeaderName(name))
    throw new Unservable(`${quote(name)} cannot name an HTTP header`, parameter);
  if (parameter.get("required") !== true || [...PLACES, "body", "formData"].includes(place)) return;
  if (place !== "cookie") throw new Unservable(`the parameter ${quote(name)} is in ${quote(place)}`, parameter);
  if (!headers.some((header) => header.toLowerCase() === "cookie"))
    throw new Unservable(`it needs the cookie ${quote(name)}; set Cookie under headers`, parameter);
}

function schemaOf(parameter: DocumentNode, content: DocumentNode | undefined, converter: SchemaConverter): JsonSchema {
  // In version 2.0, a parameter holds the keywords of its schema itself.
  const holder = content ?? parameter;
  const node = holder.get("schema") === undefined ? holder : holder.at("schema");
  const layers = converter.layers([node]);
  const isScalar = /^(string|integer|number|boolean)$/.test(String(layers.get("type")));
  const schema = isScalar ? converter.merged(layers, "request") : converter.convert([node], "request");
  const own = node === parameter ? undefined : descriptionOf(parameter.get("description"));
  const inner = schema.description ?? "";
  const description = own === undefined || inner.includes(own) ? schema.description : descriptionOf(own, [inner]);
  return compact<JsonSchema>({ ...schema, description });
}
