import { pythonAgent } from "../python-agent.js";

console.log(await pythonAgent().run("sum(range(100))"));
