import { equal } from "node:assert/strict";
import { execFile } from "node:child_process";
import { join } from "node:path";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { InMemoryStore, sqliteStore } from "adk-gen";
import { inScratchFolder } from "../measure.js";
import { pythonAgent } from "../python-agent.js";

// Fills REPL sessions with random bytes, and reads each back. With SQLite, a second runner does the reading.
// Arguments: the sessions, how many run at once, MiB of variables, MB in /tmp, and "memory" or "sqlite".

const [sessions = 1, atOnce = 1, variables = 0, tmp = 0] = process.argv.slice(2, 6).map(Number);
const isDurable = process.argv[6] === "sqlite";
const DIGEST = "[crc32(x[-1]) if x else 0, os.path.getsize('f'), crc32(open('f', 'rb').read(10**6))]";
const FILL = `import os
from zlib import crc32
x = [os.urandom(2**20) for _ in range(${variables})]
block = os.urandom(10**6)
with open('f', 'wb') as f:
  for _ in range(${tmp}): f.write(block)
${DIGEST}`;

let workerMb = 0;
const sampling = setInterval(() => {
  execFile("ps", ["-A", "-o", "ppid=,rss="], (_, listing) => {
    for (const [parent, kilobytes] of listing.split("\n").map((line) => line.trim().split(/\s+/).map(Number))) {
      if (parent === process.pid) workerMb = Math.max(workerMb, (kilobytes ?? 0) / 1024);
    }
  });
}, 250);

function inEverySession(step: (id: number) => Promise<unknown>): Promise<unknown> {
  return Promise.all(
    Array.from({ length: atOnce }, async (_, first) => {
      for (let id = first; id < sessions; id += atOnce) await step(id);
    }),
  );
}

const stalls = monitorEventLoopDelay();
await inScratchFolder(async (dir) => {
  const store = isDurable ? await sqliteStore(join(dir, "sessions.db")) : new InMemoryStore();
  {
    await using writer = pythonAgent({ mode: "repl" }, store);
    await using second = pythonAgent({ mode: "repl" }, store);
    const reader = isDurable ? second : writer;
    const digests: string[] = [];
    await writer.run("1", "warm");
    stalls.enable();
    await inEverySession(async (id) => {
      digests[id] = String(await writer.run(FILL, `s${id}`));
    });
    await inEverySession(async (id) => equal(String(await reader.run(DIGEST, `s${id}`)), digests[id]));
    stalls.disable();
  }
  await store.close();
});
clearInterval(sampling);
console.log(JSON.stringify({ hostMb: process.resourceUsage().maxRSS / 1024, workerMb, stallMs: stalls.max / 1e6 }));
