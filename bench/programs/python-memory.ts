import { equal } from "node:assert/strict";
import { execFileSync } from "node:child_process";

// Prints the resident megabytes of this process and its children, with "stock" Pyodide or with a count of sessions.

const USERS_AT_ONCE = 10;
const FILL = 'rows = [{"id": n, "name": f"row {n}"} for n in range(100)]';

if (process.argv[2] === "stock") {
  const { loadPyodide } = await import("pyodide");
  equal((await loadPyodide()).runPython(`${FILL}\nlen(rows)`), 100);
} else {
  const { pythonAgent } = await import("../python-agent.js");
  const sessions = Number(process.argv[2]);
  const python = pythonAgent({ mode: "repl", limits: { sessions } });
  const inEverySession = (step: (id: number) => Promise<unknown>): Promise<unknown> =>
    Promise.all(
      Array.from({ length: USERS_AT_ONCE }, async (_, first) => {
        for (let id = first; id < sessions; id += USERS_AT_ONCE) await step(id);
      }),
    );
  await inEverySession((id) => python.run(`${FILL}\nmine = ${id}`, `s${id}`));
  await inEverySession(async (id) => equal(await python.run("mine + len(rows)", `s${id}`), id + 100));
}

const processes = execFileSync("ps", ["-A", "-o", "pid=,ppid=,rss=,comm="], { encoding: "utf8" })
  .split("\n")
  .map((line) => line.trim().split(/\s+/))
  .filter(([pid, parent, , name]) => [pid, parent].includes(String(process.pid)) && name !== "ps");
console.log(processes.reduce((total, [, , kilobytes]) => total + Number(kilobytes), 0) / 1024);
