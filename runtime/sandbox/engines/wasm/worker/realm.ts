import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type Context, constants, createContext, runInContext } from "node:vm";

/** A JavaScript world with the language's own globals and no others, in which no string becomes code. */
export function createBareRealm(): Context {
  // A global object of the ordinary kind spares each use of a global a call into Node. Node 22 has that only from 22.8,
  // and when given nothing it uses an object whose prototype leads out of the realm.
  const globals = constants.DONT_CONTEXTIFY ?? Object.create(null);
  return createContext(globals, { codeGeneration: { strings: false, wasm: true } });
}

/** Evaluates the bundle of an engine's `realm` folder in a bare realm. */
export function loadInterpreterClass<Class>(folder: string): Class {
  const bundle = readFileSync(join(folder, "realm.js"), "utf8");
  return runInContext(`(() => {${bundle}\nreturn realm.Interpreter})()`, createBareRealm(), { filename: "realm.js" });
}
