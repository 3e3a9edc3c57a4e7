import type { JsonSchema } from "../../runtime/core/json-schema.js";
import { isJsonType, isTextual, JSON_TYPE } from "../../runtime/tools/api/media-types.js";
import type { ApiOperation } from "../../runtime/tools/api/operation.js";
import { isHeaderValue } from "../../runtime/values/headers.js";
import { compact } from "../../runtime/values/json.js";
import { essenceOf } from "../../runtime/values/media.js";
import type { DocumentNode } from "./document-node.js";
import type { ListedOperation } from "./listing.js";
import { mediaTypesOf } from "./media.js";
import type { SchemaConverter } from "./schemas.js";

const SAVED_FILE: JsonSchema = {
  type: "object",
  description: "The artifact that holds the reply.",
  properties: {
    artifact: { type: "string" },
    version: { type: "integer" },
    mimeType: { type: "string" },
    bytes: { type: "integer" },
  },
  required: ["artifact", "version", "mimeType", "bytes"],
};

interface Media {
  readonly type: string;
  readonly schema: DocumentNode;
}

/** What to ask for, and what a call gives for each 2xx reply that the document describes. */
export function repliesOf(
  { node, method }: ListedOperation,
  converter: SchemaConverter,
): Pick<ApiOperation, "accept" | "response"> {
  const { document } = converter;
  const produced = mediaTypesOf(node, "produces", document);
  const successes = node.children("responses").filter(({ key }) => /^2(\d\d|xx)$/i.test(key));
  const replies = successes.map((written) => {
    const reply = document.resolved(written);
    const offered: Media[] =
      reply.get("schema") === undefined
        ? reply.children("content").map((media) => ({ type: media.key, schema: media.at("schema") }))
        : (produced.length > 0 ? produced : [JSON_TYPE]).map((type) => ({ type, schema: reply.at("schema") }));
    const best =
      offered.find(({ type }) => essenceOf(type) === JSON_TYPE) ?? offered.find(({ type }) => isJsonType(type));
    return { media: best ?? offered[0], isEmpty: method === "HEAD" || /^20[45]$/.test(written.key) };
  });
  const types = [...new Set(replies.flatMap(({ media }) => media?.type ?? []))].filter(isHeaderValue);
  const isUsual = types.every((type) => essenceOf(type) === JSON_TYPE || essenceOf(type) === "*/*");
  // A reply whose content is not described may still have some, so it says nothing beside one that is described.
  const results = replies.flatMap(({ media, isEmpty }): JsonSchema[] =>
    isEmpty ? [{ type: "null" }] : media ? [resultOf(media, converter)] : [],
  );
  const distinct = [...new Map(results.map((result) => [JSON.stringify(result), result])).values()];
  const isKnown = !distinct.some((result) => Object.keys(result).length === 0);
  return compact<Pick<ApiOperation, "accept" | "response">>({
    accept: isUsual ? undefined : `${types.join(", ")}, */*;q=0.8`,
    response: !isKnown ? undefined : distinct.length > 1 ? { anyOf: distinct } : distinct[0],
  });
}

function resultOf({ type, schema }: Media, converter: SchemaConverter): JsonSchema {
  const isOpen = essenceOf(type) === "*/*";
  if (isJsonType(type) || isOpen)
    return converter.layers([schema]).isFile() ? {} : converter.convert([schema], "reply");
  if (isTextual(type)) return { type: "string" };
  // Only its reply tells whether a vendor's own type is text.
  return /^application\/(vnd\.|x-)/i.test(type) && !converter.layers([schema]).isFile() ? {} : SAVED_FILE;
}
