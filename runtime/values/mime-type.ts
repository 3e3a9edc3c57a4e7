import mime from "mime";
import { isTextType } from "./media.js";

export const UNKNOWN_TYPE = "application/octet-stream";

/** The type that a file's extension stands for. */
export function typeOfFile(name: string): string {
  return (name.includes(".") && mime.getType(name)) || UNKNOWN_TYPE;
}

/** The usual extension of a type, with its dot, or "". */
export function extensionOf(mimeType: string): string {
  const extension = mime.getExtension(mimeType);
  return extension ? `.${extension}` : "";
}

/** Clients often name no type, and browsers on Windows call a CSV file a workbook. */
export function typeOfAttachment(name: string, declared: string): string {
  const named = typeOfFile(name);
  const isVague = declared === "" || declared === UNKNOWN_TYPE;
  return isVague || (declared === "application/vnd.ms-excel" && isTextType(named)) ? named : declared;
}
