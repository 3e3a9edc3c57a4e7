import { PATH_VARIABLE } from "../../runtime/tools/api/operation.js";
import type { OpenApiDocument } from "./document.js";
import type { DocumentNode } from "./document-node.js";
import type { ListedOperation } from "./listing.js";

/** The address of the document's first server. It may be relative, or hold a variable that has no default. */
export function serverOf({ root, isSwagger }: OpenApiDocument): string | undefined {
  if (!isSwagger) return firstServer(root);
  const schemes = root.children("schemes").map(({ value }) => value);
  const scheme = schemes.includes("http") && !schemes.includes("https") ? "http" : "https";
  return root.text("host") && `${scheme}://${root.text("host")}${root.text("basePath") ?? ""}`;
}

/** The server that an operation, or its path, names in place of the document's. */
export function ownServerOf({ node, pathItem }: ListedOperation): string | undefined {
  return firstServer(node) ?? firstServer(pathItem);
}

export function isWholeAddress(address: string): boolean {
  if (!/^https?:\/\/[^{}]+$/i.test(address) || !URL.canParse(address)) return false;
  const { username, password } = new URL(address);
  return !username && !password;
}

function firstServer(holder: DocumentNode): string | undefined {
  const [server] = holder.children("servers");
  return server
    ?.text("url")
    ?.replace(PATH_VARIABLE, (whole, name: string) => String(server.at("variables").at(name).get("default") ?? whole));
}
