import { FRAMEWORKS, type Framework } from "../loops/frameworks.js";
import { serveStepTimes } from "../loops/step-time.js";

await serveStepTimes((await FRAMEWORKS[process.argv[2] as Framework]()).loop());
