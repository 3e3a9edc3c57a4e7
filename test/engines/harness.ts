// The tests of this folder are what every engine must pass. Each vitest project that includes them names its engine.

import type { EngineName, PythonToolOptions } from "adk-gen";
import { sandboxWith as anySandboxWith } from "../sandbox/harness.js";

export { folderWith } from "../sandbox/harness.js";

const engine = (process.env.ADK_GEN_TEST_ENGINE ?? "pyodide") as EngineName;

/** The least that the engine under test must be granted. */
export const ON_ENGINE = { engine, clock: engine === "native" };

export function sandboxWith(options: Partial<PythonToolOptions> = {}) {
  return anySandboxWith({ ...ON_ENGINE, ...options });
}
