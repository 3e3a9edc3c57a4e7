import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import { unescape as percentDecoded } from "node:querystring";
import type { Json, JsonObject } from "../../core/json.js";
import { linkPart } from "../../values/artifact-link.js";
import { sessionArtifactName } from "../../values/artifact-names.js";
import { essenceOf, isShownToModels } from "../../values/media.js";
import { extensionOf, UNKNOWN_TYPE } from "../../values/mime-type.js";
import { parseExactJson } from "../../values/model-json.js";
import { validate } from "../../values/schema/validate.js";
import type { ApiCall } from "./api-call.js";
import type { Reply } from "./exchange.js";
import { isJsonType, isTextual } from "./media-types.js";
import { bytesWithoutCredentials, headerWithoutCredentials, withoutCredentials } from "./secrets.js";

/** What a 2xx reply gives: its JSON, its text, null for no body, or a note of the artifact that holds its bytes. */
export async function resultOf(reply: Reply, call: ApiCall): Promise<Json> {
  if (reply.bytes.length === 0) return null;
  const text = replyText(reply);
  if (text === undefined) return saved(reply, call);
  const type = reply.headers.get("content-type");
  // Some servers label their JSON as plain text or HTML.
  const mayBeJson = type === null || isJsonType(type) || (!call.operation.accept && /^\s*[[{]/.test(text));
  return withoutCredentials(mayBeJson ? jsonOrText(text) : text, call.endpoint.credentials);
}

/** The result of a call: the body, with the reply's headers if the API lists any. */
export function withHeaders(body: Json, { headers }: Reply, { endpoint }: ApiCall): Json {
  if (endpoint.replyHeaders.length === 0) return body;
  const sent = endpoint.replyHeaders.flatMap((name) => {
    const value = headers.get(name);
    return value === null ? [] : [[name, headerWithoutCredentials(name, value, endpoint)]];
  });
  return { body, headers: Object.fromEntries(sent) };
}

/** It is `undefined` for a binary reply. */
export function replyText({ headers, bytes, isCut }: Reply): string | undefined {
  const type = headers.get("content-type") ?? "";
  const [, charset] = /;\s*charset="?([\w-]+)/i.exec(type) ?? [];
  const isText = type === "" ? isCut || (isUtf8(bytes) && !bytes.includes(0)) : isTextual(type);
  // A vendor's own type, such as that of a diff, says that it is text by naming a character set.
  if (!isText && !(charset && /^application\/(vnd\.|x-)/i.test(type) && isUtf8(bytes))) return undefined;
  try {
    return new TextDecoder(charset).decode(bytes);
  } catch {
    return new TextDecoder().decode(bytes);
  }
}

export function jsonOrText(text: string): Json {
  try {
    const checked = validate({}, parseExactJson(text));
    return checked.ok ? checked.value : text;
  } catch {
    return text;
  }
}

async function saved({ headers, bytes }: Reply, { name: tool, ctx, endpoint }: ApiCall): Promise<JsonObject> {
  const mimeType = essenceOf(headers.get("content-type") ?? UNKNOWN_TYPE);
  const digest = createHash("sha256").update(bytes).digest("hex").slice(0, 8);
  const fileName = fileNameIn(headers.get("content-disposition") ?? "") || `${tool}-${digest}${extensionOf(mimeType)}`;
  const name = sessionArtifactName(String(withoutCredentials(fileName, endpoint.credentials)));
  const data = bytesWithoutCredentials(bytes, endpoint.credentials).toString("base64");
  const version = await ctx.artifacts.save(name, { inlineData: { mimeType, data } });
  const link = { name, version, mimeType, bytes: bytes.length };
  try {
    if (mimeType.startsWith("image/") && isShownToModels(link))
      ctx.attach(linkPart(link, `[The call saved the image ${JSON.stringify(name)}.]`));
  } catch {
    // Outside an agent's run there is no model to show it to, and the call has still succeeded.
  }
  return { artifact: name, version, mimeType, bytes: bytes.length };
}

/** The name in a `Content-Disposition` header, without any folders. */
function fileNameIn(disposition: string): string {
  const [, encoded] = /filename\*\s*=\s*utf-8'[^']*'([^;\s]+)/i.exec(disposition) ?? [];
  const [, quoted, bare] = /filename\s*=\s*(?:"([^"]*)"|([^;\s]+))/i.exec(disposition) ?? [];
  const name = encoded === undefined ? (quoted ?? bare ?? "") : percentDecoded(encoded);
  return name.replace(/^.*[/\\]|\p{Cc}/gsu, "");
}
