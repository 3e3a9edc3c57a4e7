import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { packageFile } from "../../runtime/machine/package-file.js";
import { scratchDir } from "../support/scratch.js";
import type { Server } from "../support/server-process.js";
import { serveProject } from "../support/server-project.js";
import { MIXED_PROJECT, VISITS } from "./mixed-work.js";

// This test reads `/proc`, so it runs only on Linux.

const MINUTES = Number(process.env.ADK_GEN_SOAK_MINUTES ?? 15);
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

/** The 90th percentile is used since workers come and go, so that a median would only tell how many were up. */
function peakOf(samples: readonly Usage[], name: string): number {
  return samples.map((usage) => usage[name]).sort((a, b) => a - b)[Math.floor(samples.length * 0.9)];
}

test("the server's use of the machine stays flat under mixed work", { timeout: (MINUTES + 5) * 60_000 }, async () => {
  await using server = await serveProject(packageFile("."), scratchDir(), MIXED_PROJECT);
  const samples = await soak(server);
  // The caches fill during the first fifth of the run, so the second fifth is compared with the last.
  const fifth = SAMPLES / 5;
  for (const [name, allowed] of Object.entries(ALLOWED)) {
    const [early, late] = [peakOf(samples.slice(fifth, 2 * fifth), name), peakOf(samples.slice(-fifth), name)];
    console.log(`${name}: ${early} in the second fifth, and ${late} in the last`);
    expect.soft(late, name).toBeLessThanOrEqual(allowed(early));
  }
});
