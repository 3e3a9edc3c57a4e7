import { dirname, isAbsolute, join, resolve } from "node:path";
import { messageOf } from "../../runtime/core/error.js";

/** Node says "imported from" of an ES module, and gives a "Require stack" in CommonJS. */
const NOT_FOUND = /Cannot find (?:module|package) '(.+?)'(?: imported from |\nRequire stack:\n- )(.+)/;
const ENDINGS = ["", ".ts", ".tsx", ".mts", ".cts", ".js", ".mjs", ".cjs", ".json", "/index.ts", "/index.js"];

/** The files whose creation could mend an import that failed with this error. */
export function filesThatMend(error: unknown, projectDir: string): string[] {
  const [, wanted, importer] = NOT_FOUND.exec(messageOf(error)) ?? [];
  if (wanted === undefined || importer === undefined) return [];
  if (!wanted.startsWith(".") && !isAbsolute(wanted)) {
    const name = wanted.split("/", wanted.startsWith("@") ? 2 : 1);
    return [join(projectDir, "node_modules", ...name, "package.json")];
  }
  const stem = resolve(dirname(importer), wanted).replace(/\.[cm]?[jt]sx?$/, "");
  return ENDINGS.map((ending) => stem + ending);
}
