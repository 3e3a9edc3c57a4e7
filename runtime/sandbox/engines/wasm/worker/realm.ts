import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type Context, constants, createContext, runInContext } from "node:vm";

/** A JavaScript world with the language's own globals and no others, in which no string becomes code. */
export function createBareRealm(): Context {
  // A global object of the ordinary kind spares each use of a global a call into Node.
  return createContext(constants.DONT_CONTEXTIFY, { codeGeneration: { strings: false, wasm: true } });
}

/** Evaluates the bundle of an engine's `realm` folder in a bare realm. */
export function loadInterpreterClass<Class>(folder: string): Class {
  const bundle = readFileSync(join(folder, "realm.js"), "utf8");
  return runInContext(`(() => {${bundle}\nreturn realm.Interpreter})()`, createBareRealm(), { filename: "realm.js" });
}
