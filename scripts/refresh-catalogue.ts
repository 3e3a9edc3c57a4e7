// Run this after a change of Pyodide's version. A test fails until it has been run.

import { writeFileSync } from "node:fs";
import { catalogueSource } from "./catalogue-source.js";

writeFileSync("packaging/distribution/catalogue.ts", catalogueSource());
