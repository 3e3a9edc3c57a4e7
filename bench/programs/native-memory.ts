import { equal } from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { pythonAgent } from "../python-agent.js";

// Prints the proportional megabytes of this process and all beneath it, with REPL sessions that have each run the job.

const { grants, job, sessions } = JSON.parse(readFileSync(0, "utf8"));
const python = pythonAgent({ ...grants, mode: "repl" });
for (let id = 0; id < sessions; id++) equal(await python.run(job.code, `s${id}`), job.expected);

function megabytesFrom(pid: string): number {
  const hasEnded = readFileSync(`/proc/${pid}/stat`, "utf8").includes(") Z");
  if (hasEnded) return 0;
  const [, kilobytes = 0] = /^Pss: +(\d+)/m.exec(readFileSync(`/proc/${pid}/smaps_rollup`, "utf8")) ?? [];
  const children = readdirSync(`/proc/${pid}/task`).flatMap(
    (task) => readFileSync(`/proc/${pid}/task/${task}/children`, "utf8").match(/\d+/g) ?? [],
  );
  return children.reduce((total, child) => total + megabytesFrom(child), Number(kilobytes) / 1024);
}

console.log(megabytesFrom("self"));
