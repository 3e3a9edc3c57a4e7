import { posix } from "node:path";
import type { Spec } from "../ir.js";
import { moduleNames } from "../names.js";
import { literalKey, stringLiteral } from "./escape.js";
import { renderTemplate } from "./template.js";

/** A handlers file that compiles, and whose every handler throws. */
export function emitScaffold(spec: Spec): string {
  const path = posix.relative(posix.dirname(spec.file), `${spec.folders.generated}/${spec.name}.js`);
  return renderTemplate("handlers.ts", {
    type: moduleNames(spec.name).handlers,
    module: stringLiteral(path.startsWith("../") ? path : `./${path}`),
    handlers: [...spec.handlers.keys()].map((name) => ({
      key: literalKey(name),
      message: stringLiteral(`not implemented: ${name}`),
    })),
  });
}
