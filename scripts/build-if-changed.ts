import { existsSync, readFileSync } from "node:fs";
import { hashBuildInputs, INPUTS_FILE } from "./build-inputs.js";

if (!existsSync(INPUTS_FILE) || readFileSync(INPUTS_FILE, "utf8") !== hashBuildInputs()) await import("./build.js");
