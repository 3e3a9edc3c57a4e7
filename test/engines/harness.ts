// The tests of this folder are what every engine must pass. Each vitest project that includes them names its engine.

import type { EngineName, PythonToolOptions } from "adk-gen";
import { sandboxWith as anySandboxWith } from "../sandbox/harness.js";

export { folderWith } from "../sandbox/harness.js";

const engine = (process.env.ADK_GEN_TEST_ENGINE ?? "pyodide") as EngineName;

export const IS_PYTHON = engine !== "quickjs";

/** The least that the engine under test must be granted. */
export const ON_ENGINE = { engine, clock: engine === "native" };

/** The form for the language under test. JavaScript that uses `fs` is given its import. */
export function either<Form>(python: Form, javascript: Form): Form {
  if (IS_PYTHON) return python;
  const usesFiles = typeof javascript === "string" && /\bfs\./.test(javascript) && !javascript.includes("import fs");
  return usesFiles ? (`import fs from "node:fs"; ${javascript}` as Form) : javascript;
}

export const SPIN = either("while True: pass", "for (;;);");

export function sleep(seconds: number): string {
  return either(`__import__('time').sleep(${seconds})`, `await new Promise((go) => setTimeout(go, ${seconds * 1000}))`);
}

export function read(path: string): string {
  return either(`open('${path}').read()`, `fs.readFileSync('${path}', 'utf8')`);
}

export function sandboxWith(options: Partial<PythonToolOptions> = {}) {
  return anySandboxWith({ ...ON_ENGINE, ...options });
}
