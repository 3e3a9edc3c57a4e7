import type { ToolDeclaration } from "../../core/tool.js";

/** A host function as code sees it. Its `name` is an identifier of the sandbox's language. */
export interface HostDeclaration extends ToolDeclaration {
  /** The identifier of the object that holds it, as for the tools of an MCP server. */
  readonly namespace?: string | undefined;
  /** The name of the toolset or server that offers it. */
  readonly group?: string | undefined;
  /** Whether a call of it may have to wait for approval. */
  readonly mayWait?: boolean | undefined;
}

/** What code writes to reach the function, such as `tracker.create_issue`. */
export function pathOf({ namespace, name }: Pick<HostDeclaration, "namespace" | "name">): string {
  return namespace === undefined ? name : `${namespace}.${name}`;
}
