// The thread that runs Python.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { workerData } from "node:worker_threads";
import { readBase } from "../../wasm/worker/base.js";
import { host, serveCalls } from "../../wasm/worker/calls.js";
import { loadInterpreterClass } from "../../wasm/worker/realm.js";
import type { Interpreter } from "../realm/interpreter.js";
import type { LinkPlan } from "../realm/link-plan.js";
import type { PythonManifest } from "./manifest.js";
import { readPackageBase } from "./package-base.js";
import { planLinking } from "./side-modules.js";

const [folder, stockFolder, packageFolder, importsFolder]: [string, string, string?, string?] = workerData;
const stock = readBase<PythonManifest>(stockFolder);
const { module, plan } = compile();
const RealmInterpreter = loadInterpreterClass<typeof Interpreter>(folder);
const instantiate = (): Interpreter => new RealmInterpreter(module, host, plan);
const base = importsFolder && plan ? readPackageBase(stock, importsFolder, plan.memoryEnd, instantiate()) : stock;
serveCalls(base, instantiate);

function compile(): { module: WebAssembly.Module; plan: LinkPlan | undefined } {
  const bytes = readFileSync(join(folder, "python.wasm"));
  return {
    module: new WebAssembly.Module(bytes),
    plan: packageFolder ? planLinking(packageFolder, stock, bytes) : undefined,
  };
}
