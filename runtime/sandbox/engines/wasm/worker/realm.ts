import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type Context, createContext, runInContext } from "node:vm";

/** A JavaScript world with the language's own globals and no others, in which no string becomes code. */
export function createBareRealm(): Context {
  return createContext(Object.create(null), { codeGeneration: { strings: false, wasm: true } });
}

/** Evaluates the bundle of an engine's `realm` folder in a bare realm. */
export function loadInterpreterClass<Class>(folder: string): Class {
  const bundle = readFileSync(join(folder, "realm.js"), "utf8");
  return runInContext(`(() => {${bundle}\nreturn realm.Interpreter})()`, createBareRealm(), { filename: "realm.js" });
}
