import { CONTENDERS, type ContenderName } from "../durable/contenders.js";
import { serveStepTimes } from "../loops/step-time.js";

const [name, location = ""] = process.argv.slice(2);
const open = await CONTENDERS[name as ContenderName]();
await serveStepTimes(await open(location));
