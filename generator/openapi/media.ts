import type { OpenApiDocument } from "./document.js";
import type { DocumentNode } from "./document-node.js";

/** The media types that an operation of version 2.0 lists, or else its document. */
export function mediaTypesOf(
  operation: DocumentNode,
  key: "consumes" | "produces",
  { root }: OpenApiDocument,
): string[] {
  return (operation.get(key) === undefined ? root : operation).children(key).map(({ value }) => String(value));
}
