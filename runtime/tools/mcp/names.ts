import { createHash } from "node:crypto";

const MAX_LENGTH = 64;

/** Portable names for a server's tool. They depend on nothing else, so they hold from one run to the next. */
export function fallbackNames(server: string, tool: string): string[] {
  const qualified = `${server}_${tool}`.replace(/[^\w-]/gu, "_").replace(/^(?=[\d-])/, "_");
  const hash = createHash("sha256")
    .update(JSON.stringify([server, tool]))
    .digest("hex")
    .slice(0, 8);
  const hashed = `${qualified.slice(0, MAX_LENGTH - hash.length - 1)}_${hash}`;
  return qualified.length > MAX_LENGTH ? [hashed] : [qualified, hashed];
}
