// The thread that runs Python.

import { parentPort, workerData } from "node:worker_threads";
import { readBase } from "../../wasm/worker/base.js";
import { host, serveCalls } from "../../wasm/worker/calls.js";
import { loadInterpreterClass } from "../../wasm/worker/realm.js";
import type { Interpreter } from "../realm/interpreter.js";
import type { CompiledPython } from "./main.js";
import type { PythonManifest } from "./manifest.js";
import { readPackageBase } from "./package-base.js";
import { planLinking } from "./side-modules.js";

const [folder, stockFolder, packageFolder, importsFolder]: [string, string, string?, string?] = workerData;
const stock = readBase<PythonManifest>(stockFolder);
const RealmInterpreter = loadInterpreterClass<typeof Interpreter>(folder);

parentPort?.once("message", ({ module, bytes }: CompiledPython) => {
  const plan = packageFolder ? planLinking(packageFolder, stock, bytes) : undefined;
  const instantiate = (): Interpreter => new RealmInterpreter(module, host, plan);
  const base = importsFolder && plan ? readPackageBase(stock, importsFolder, plan.memoryEnd, instantiate()) : stock;
  serveCalls(base, instantiate);
});
