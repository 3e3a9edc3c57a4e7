import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import type { Locals } from "../runtime/core/context.js";
import { isRecord, parseJson } from "../runtime/values/json.js";
import { CommandError, EXIT } from "./exit.js";

const ADVICE = "--locals takes a file: a JSON object, or a module whose default export is an object";

/** What `--locals` gives. No error quotes the file or its name, since a secret may have been typed in the name's place. */
export async function readLocals(
  file: string | undefined,
  importModule: (path: string) => Promise<Record<string, unknown>>,
): Promise<Locals> {
  if (file === undefined) return {};
  if (!existsSync(file)) throw new CommandError(`${ADVICE}. There is no such file.`, EXIT.usage);
  const isModule = /\.[cm]?[jt]s$/.test(file);
  const locals = isModule ? (await importModule(resolve(file))).default : parseJson(readFileSync(file, "utf8"));
  if (!isRecord(locals)) throw new CommandError(`${ADVICE}. This one is neither.`, EXIT.usage);
  return locals;
}
