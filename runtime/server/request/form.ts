import { MIMEType } from "node:util";
import type { Part } from "../../core/content.js";
import { compact } from "../../values/json.js";
import { typeOfAttachment, typeOfFile, UNKNOWN_TYPE } from "../../values/mime-type.js";
import { HttpError } from "../failure.js";

/** What a `multipart/form-data` body holds. */
export interface Form {
  /** The field `request`, which is the JSON that would otherwise be the body. */
  readonly request: Buffer | undefined;
  readonly files: readonly Part[];
  readonly fileBytes: number;
}

const MAX_FIELDS = 1000;

export async function parseForm(bytes: Buffer<ArrayBuffer>, contentType: string): Promise<Form> {
  checkFieldCount(bytes, contentType);
  const headers = { "content-type": contentType };
  const fields = await new Response(ReadableStream.from([bytes]), { headers }).formData().catch(() => {
    throw new HttpError(400, "the body is not valid multipart/form-data");
  });
  let request: Buffer | undefined;
  const files: Part[] = [];
  let fileBytes = 0;
  for (const [name, value] of fields) {
    if (name === "request" && !request) {
      request = typeof value === "string" ? Buffer.from(value) : Buffer.from(await value.arrayBuffer());
    } else if (name === "request" || typeof value === "string") {
      throw new HttpError(400, `a form holds files and one field "request", and ${JSON.stringify(name)} is neither`);
    } else if (value.name !== "" || value.size > 0) {
      // A browser sends a field with no name and no bytes for an input in which no file was chosen.
      files.push(await partOf(value));
      fileBytes += value.size;
    }
  }
  return { request, files, fileBytes };
}

/** Nothing else runs while a form is parsed, so its fields are counted first. */
function checkFieldCount(bytes: Buffer, contentType: string): void {
  const boundary = new MIMEType(contentType).params.get("boundary");
  if (!boundary) throw new HttpError(400, "the type multipart/form-data needs a boundary");
  const delimiter = `\r\n--${boundary}`;
  let count = 0;
  for (let at = bytes.indexOf(delimiter); at >= 0; at = bytes.indexOf(delimiter, at + 1)) {
    if (++count > MAX_FIELDS) throw new HttpError(413, `the form holds more than the limit of ${MAX_FIELDS} fields`);
  }
}

async function partOf(file: File): Promise<Part> {
  // A field with no type is read as `text/plain`.
  const isUntyped = file.type === "text/plain" && typeOfFile(file.name) !== UNKNOWN_TYPE;
  const mimeType = typeOfAttachment(file.name, isUntyped ? "" : file.type);
  const data = Buffer.from(await file.arrayBuffer()).toString("base64");
  return {
    inlineData: compact<NonNullable<Part["inlineData"]>>({ mimeType, data, displayName: file.name || undefined }),
  };
}
