import mime from "mime";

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
