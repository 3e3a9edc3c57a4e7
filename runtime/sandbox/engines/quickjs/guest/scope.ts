// The global scope, in which a later call may declare a name again.

import type { Script } from "../natives.js";
import { defineGlobal, natives } from "./natives.js";

const lexical = natives.lexicalScope();
const permanent = new Set<string>();
// biome-ignore lint/security/noGlobalEval: only reading a binding tells whether it has been given a value.
const readGlobal = eval;
let boundInput: unknown;

export function permanentNames(): string[] {
  return [...permanent];
}

/**
 * Frees the names that a script declares. If the script ends early, the function that this gives puts back what it
 * never came to replace.
 */
export function makeRoomFor(script: Script): () => void {
  const earlier = script.lexical.map((name) => Object.getOwnPropertyDescriptor(lexical, name));
  for (const name of [...script.lexical, ...script.permanent]) delete lexical[name];
  for (const name of script.permanent) permanent.add(name);
  return () => {
    for (const [index, name] of script.lexical.entries()) {
      if (hasValue(name)) continue;
      delete lexical[name];
      const binding = earlier[index];
      if (binding) Object.defineProperty(lexical, name, binding);
    }
  };
}

function hasValue(name: string): boolean {
  try {
    readGlobal(name);
    return name in lexical;
  } catch {
    return false;
  }
}

/** A call without input leaves a variable of that name that the code itself set. */
export function bindInput(request: { readonly input?: unknown }): void {
  if ("input" in request) delete lexical.input;
  else if (Reflect.get(globalThis, "input") !== boundInput) return;
  boundInput = request.input ?? null;
  Reflect.set(globalThis, "input", boundInput);
}

defineGlobal("input", boundInput);
