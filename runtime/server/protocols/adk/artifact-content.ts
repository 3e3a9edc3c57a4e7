import type { Part } from "../../../core/content.js";
import type { Exchange } from "../../exchange.js";
import { HttpError } from "../../failure.js";
import { Fields } from "../../request/fields.js";
import type { Upload } from "../../request/upload.js";
import { fileBody } from "../../response/file-body.js";
import { jsonBody, objectPieces, stringPieces } from "../../response/json-pieces.js";
import type { SlicedBody } from "../../response/sliced-response.js";
import { partFrom } from "./from-wire.js";
import { wirePart } from "./to-wire.js";

/** What a request saves: the `artifact` of its JSON, or a form's one file, whose name is then the default. */
export function artifactFrom(upload: Upload): { name: string; part: Part } {
  const body = new Fields(upload.body);
  const artifact = body.object("artifact");
  const written = artifact ? [partFrom(artifact)] : [];
  upload.checkRest(written);
  const [part = body.refuse("artifact"), another] = [...written, ...upload.files];
  if (another) throw new HttpError(400, "a request saves one artifact");
  if (Object.keys(body.data("customMetadata") ?? {}).length > 0) body.refuse("customMetadata", "is not supported");
  const name = body.string("filename") || upload.files[0]?.inlineData?.displayName || body.name("filename");
  return { name, part };
}

/** An artifact as ADK's JSON, or with `?raw=true` as a file. */
export function artifactBody(exchange: Exchange, name: string, part: Part): SlicedBody {
  const { req } = exchange.http;
  const { inlineData, text } = part;
  const raw = req.query("raw") ?? "false";
  if (!/^(true|false)$/i.test(raw)) throw new HttpError(400, "raw must be true or false");
  exchange.beginTransfer((inlineData?.data ?? text ?? "").length);
  if (raw.toLowerCase() === "false") return jsonBody(partPieces(part));
  if (!inlineData && text === undefined) throw new HttpError(404, `${name} is an address, and has no bytes here`);
  const file = inlineData
    ? { name, mimeType: inlineData.mimeType, bytes: Buffer.from(inlineData.data, "base64") }
    : { name, mimeType: "text/plain; charset=utf-8", bytes: Buffer.from(text ?? "") };
  return fileBody(file, req.header("range"));
}

function* partPieces(part: Part): Generator<string> {
  if (!part.inlineData) return yield JSON.stringify(wirePart(part));
  const { data, ...fields } = part.inlineData;
  yield '{"inlineData":';
  yield* objectPieces(fields, "data", stringPieces(data));
  yield "}";
}
