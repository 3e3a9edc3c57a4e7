// The thread that runs JavaScript.

import { workerData } from "node:worker_threads";
import { readBase } from "../../wasm/worker/base.js";
import { host, serveCalls } from "../../wasm/worker/calls.js";
import { compileEngine } from "./instances.js";

const [folder, baseFolder]: [string, string] = workerData;
serveCalls(readBase(baseFolder), compileEngine(folder, host));
