import type { JsonSchema } from "../../runtime/core/json-schema.js";
import { FORM_TYPE, isJsonType, isTextual, JSON_TYPE, MULTIPART_TYPE } from "../../runtime/tools/api/media-types.js";
import type { ApiBody, ApiEncoding } from "../../runtime/tools/api/operation.js";
import { compact } from "../../runtime/values/json.js";
import { essenceOf } from "../../runtime/values/media.js";
import { unlessEmpty } from "../records.js";
import { type DocumentNode, Unservable } from "./document-node.js";
import { encodingOf } from "./encodings.js";
import { isNullable, typesOf } from "./keywords.js";
import { choicesOf } from "./layers.js";
import type { ListedOperation } from "./listing.js";
import { mediaTypesOf } from "./media.js";
import { nameOf } from "./parameters.js";
import { descriptionOf, NULL, type SchemaConverter } from "./schemas.js";

const FILE: JsonSchema = {
  description: "A file: the name of an artifact, or its text.",
  anyOf: [
    { type: "string" },
    {
      type: "object",
      properties: { text: { type: "string" }, filename: { type: "string" } },
      required: ["text"],
      additionalProperties: false,
    },
  ],
};

export interface Body {
  readonly schema: JsonSchema;
  readonly isRequired: boolean;
  /** Left out for plain JSON. */
  readonly sent: ApiBody | undefined;
  readonly node: DocumentNode;
}

type Content = Pick<Body, "schema" | "sent">;

/** One field of a form. `encoding` is what says how it is written. */
interface Field {
  readonly name: string;
  readonly schemas: readonly DocumentNode[];
  readonly encoding: DocumentNode;
}

export function bodyOf(
  { node: operation }: ListedOperation,
  parameters: readonly DocumentNode[],
  converter: SchemaConverter,
): Body | undefined {
  const { document } = converter;
  const consumed = mediaTypesOf(operation, "consumes", document);
  const fields = parameters.filter((one) => one.get("in") === "formData");
  if (fields[0]) return { ...swaggerForm(fields, consumed, converter), node: fields[0] };
  const parameter = parameters.find((one) => one.get("in") === "body");
  const node = parameter ?? document.resolved(operation.at("requestBody"));
  const offered = parameter
    ? (consumed.length > 0 ? consumed : [JSON_TYPE]).map((type) => ({ type, media: parameter }))
    : node.children("content").map((media) => ({ type: media.key, media }));
  const [best] = offered.sort((a, b) => rankOf(a.type) - rankOf(b.type));
  if (!best) return undefined;
  const { schema, sent } = contentOf(best.type, best.media, converter);
  const description = schema.description ?? descriptionOf(node.get("description"));
  return {
    schema: compact<JsonSchema>({ ...schema, description }),
    sent,
    isRequired: node.get("required") === true,
    node,
  };
}

/** The types whose content a schema describes come first. Multipart comes before a plain form, as it can hold files. */
function rankOf(type: string): number {
  const essence = essenceOf(type);
  const ranks = [essence === JSON_TYPE, isJsonType(type), essence === MULTIPART_TYPE, essence === FORM_TYPE];
  return [...ranks, isTextual(type), !essence.startsWith("multipart/"), true].indexOf(true);
}

function contentOf(type: string, media: DocumentNode, converter: SchemaConverter): Content {
  const essence = essenceOf(type);
  const schemas = [media.at("schema")];
  const layers = converter.layers(schemas);
  const isOpen = /^(\*|application)\/\*$/.test(essence) && layers.nodes.length > 0 && !layers.isFile();
  if (isJsonType(type) || isOpen) {
    const isPlain = essence === JSON_TYPE || essence.includes("*");
    return { schema: converter.convert(schemas, "request"), sent: isPlain ? undefined : { type } };
  }
  if (essence === FORM_TYPE || essence === MULTIPART_TYPE) {
    const fields = [...layers.properties()].map(([name, own]) => {
      return { name, schemas: own, encoding: media.at("encoding").at(name) };
    });
    const schema = converter.merged(layers, "request");
    return formOf(essence, essence === MULTIPART_TYPE ? { ...schema, type: "object" } : schema, fields, converter);
  }
  if (essence.startsWith("multipart/")) throw new Unservable(`a body of ${essence} cannot be sent`, media);
  if (layers.isFile() || !isTextual(type)) return { schema: FILE, sent: { type, file: true } };
  const sent = { type: type.replace("*", "plain") };
  if (layers.get("type") === "string") return { schema: converter.convert(schemas, "request"), sent };
  return { schema: { type: "string", description: `The text of the body, as ${sent.type}.` }, sent };
}

/** In version 2.0, each field of a form is a parameter. */
function swaggerForm(
  parameters: readonly DocumentNode[],
  consumed: readonly string[],
  converter: SchemaConverter,
): Omit<Body, "node"> {
  const essences = consumed.map(essenceOf);
  const isMultipart =
    parameters.some((one) => one.get("type") === "file") ||
    (essences.includes(MULTIPART_TYPE) && !essences.includes(FORM_TYPE));
  const required = parameters.filter((one) => one.get("required") === true).map(nameOf);
  const properties = Object.fromEntries(parameters.map((one) => [nameOf(one), converter.convert([one], "request")]));
  const schema = compact<JsonSchema>({ type: "object", properties, required: unlessEmpty(required) });
  const fields = parameters.map((one) => ({ name: nameOf(one), schemas: [one], encoding: one }));
  const type = isMultipart ? MULTIPART_TYPE : FORM_TYPE;
  return { ...formOf(type, schema, fields, converter), isRequired: required.length > 0 };
}

function formOf(type: string, schema: JsonSchema, fields: readonly Field[], converter: SchemaConverter): Content {
  const properties = new Map(Object.entries(schema.properties ?? {}));
  const encodings = fields.flatMap(({ name, schemas, encoding }): [string, ApiEncoding][] => {
    const own = properties.get(name);
    if (!own) return [];
    const contentType = encoding.text("contentType");
    const files = type === MULTIPART_TYPE ? fileSchemaOf(schemas, converter) : undefined;
    if (files) {
      const description = descriptionOf(own.description, [files.description ?? ""]);
      properties.set(name, compact<JsonSchema>({ ...files, description }));
      return [[name, compact<ApiEncoding>({ file: true, type: contentType })]];
    }
    const styled = unlessEmpty(encodingOf(encoding, "form", converter.document));
    if (styled) return [[name, styled]];
    return contentType !== undefined && isJsonType(contentType) ? [[name, { type: contentType }]] : [];
  });
  return {
    schema: compact<JsonSchema>({ ...schema, properties: unlessEmpty(Object.fromEntries(properties)) }),
    sent: compact<ApiBody>({ type, fields: unlessEmpty(Object.fromEntries(encodings)) }),
  };
}

/** What stands for a field that takes a file, a list of files, or either. */
function fileSchemaOf(schemas: readonly DocumentNode[], converter: SchemaConverter): JsonSchema | undefined {
  const own = converter.layers(schemas);
  const options = [own, ...own.nodes.flatMap(choicesOf).map((choice) => converter.layers([choice]))];
  const list: JsonSchema = { type: "array", items: FILE };
  const takesOne = options.some((layers) => layers.isFile());
  const takesMany = options.some((layers) => converter.layers(layers.schemasAt("items")).isFile());
  if (!takesOne && !takesMany) return undefined;
  const takesNull = options.some((layers) => isNullable(layers) || typesOf(layers).includes("null"));
  const anyOf = [takesOne && FILE, takesMany && list, takesNull && NULL].filter((choice) => choice !== false);
  return anyOf.length > 1 ? { anyOf } : anyOf[0];
}
