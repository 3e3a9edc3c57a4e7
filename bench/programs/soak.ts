import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { inScratchFolder } from "../measure.js";
import { quantile } from "../report.js";
import { MIXED_PROJECT, VISITS } from "../servers/mixed-work.js";
import type { Server } from "../servers/process.js";
import { serveProject } from "../servers/project.js";

// `npm run soak [-- MINUTES]`: mixed work against `adk-gen serve`, whose use of the machine must stay flat. Linux only.

const MINUTES = Number(process.argv[2] ?? 15);
const SAMPLES = 180;

/** Each kind of visit has one client, which waits this many milliseconds before each request. */
const PAUSES: Record<keyof typeof VISITS, number> = {
  short: 50,
  long: 100,
  timeout: 15_000,
  leaving: 500,
  refused: 250,
};

/** How far the late figure may lie above the early one. */
const ALLOWED = {
  "memory (MB)": (early: number) => early * 1.15,
  descriptors: (early: number) => early * 1.15,
  "child processes": (early: number) => early + 1,
};

type Usage = Record<keyof typeof ALLOWED, number>;

function usageOf({ pid }: Server): Usage {
  const lines = execFileSync("ps", ["-A", "-o", "pid=,ppid=,rss="], { encoding: "utf8" }).trim().split("\n");
  const processes = lines.map((line) => line.trim().split(/\s+/).map(Number));
  const tree = processes.filter(([id]) => id === pid);
  for (const [parent] of tree) tree.push(...processes.filter(([, ppid]) => ppid === parent));
  return {
    "memory (MB)": Math.round(tree.reduce((sum, [, , kilobytes = 0]) => sum + kilobytes / 1024, 0)),
    descriptors: tree.reduce((sum, [id]) => sum + descriptorsOf(id), 0),
    "child processes": tree.length - 1,
  };
}

function descriptorsOf(pid: number | undefined): number {
  try {
    return readdirSync(`/proc/${pid}/fd`).length;
  } catch (error) {
    // A worker may have ended since it was listed.
    if (pid === undefined || readdirSync("/proc").includes(String(pid))) throw error;
    return 0;
  }
}

async function soak(server: Server): Promise<Usage[]> {
  const samples: Usage[] = [];
  const visits: Record<string, number> = {};
  let requests = 0;
  const clients = Object.entries(VISITS).map(async ([kind, visit]) => {
    const pace = async (): Promise<void> => {
      await sleep(PAUSES[kind as keyof typeof VISITS]);
      requests++;
    };
    for (visits[kind] = 0; samples.length < SAMPLES; visits[kind]++) await visit(server, pace);
  });
  const sample = async (): Promise<void> => {
    while (samples.length < SAMPLES) {
      await sleep((MINUTES * 60_000) / SAMPLES, undefined, { ref: false });
      samples.push(usageOf(server));
      if (samples.length % 12 === 0) console.error(`${requests} requests: ${JSON.stringify(samples.at(-1))}`);
    }
  };
  await Promise.all([sample(), ...clients]);
  console.log(`${MINUTES} minutes, ${requests} requests, in these visits: ${JSON.stringify(visits)}\n`);
  return samples;
}

const samples = await inScratchFolder(async (dir) => {
  await using server = await serveProject(fileURLToPath(new URL("../..", import.meta.url)), dir, MIXED_PROJECT);
  return await soak(server);
});

// The caches fill during the first fifth. Workers come and go, so a median would only tell how many were up.
console.log("| 90th percentile of the process tree | Second fifth | Last fifth | |\n| --- | --- | --- | --- |");
for (const [name, allowed] of Object.entries(ALLOWED)) {
  const values = samples.map((usage) => usage[name as keyof Usage]);
  const fifth = (index: number): number => quantile(values.slice((index * SAMPLES) / 5).slice(0, SAMPLES / 5), 0.9);
  const isFlat = fifth(4) <= allowed(fifth(1));
  console.log(`| ${name} | ${Math.round(fifth(1))} | ${Math.round(fifth(4))} | ${isFlat ? "flat" : "**grew**"} |`);
  if (!isFlat) process.exitCode = 1;
}
