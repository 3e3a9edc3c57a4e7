import { equal } from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type ExecutorGrants, oneShotExecutor, replExecutor } from "adk-gen";
import { inScratchFolder, interleave, program, REPOSITORY, timed, timedNode } from "../measure.js";
import { type Job, runConfined } from "../python/jobs.js";
import { lockPackages } from "../python/locked-packages.js";
import { groupedCsv, HEAVY } from "../python/pandas-jobs.js";
import { startScript } from "../python/script-peer.js";
import { pythonAgent } from "../python-agent.js";
import type { Row } from "../report.js";
import { installRequirements } from "../virtual-env.js";

const JUPYTER = "bench/jupyter";
const SESSIONS = 100;
const SMALL: Job = { code: "len(sales) + sum(range(100))", input: null, expected: 6450 };

interface Setting {
  readonly bin: string;
  readonly grants: ExecutorGrants;
  /** The same job, for our sandbox and for a peer. */
  readonly csv: { readonly ours: Job; readonly theirs: Job };
}

export async function* suite(): AsyncIterable<Row> {
  const bin = ["bwrap", "uv"].every((tool) => !spawnSync(tool, ["--version"]).error) && installRequirements(JUPYTER);
  if (!bin) return console.error("Skipping the native engine: it needs bwrap, uv and python3.");
  const pins = readFileSync(join(REPOSITORY, JUPYTER, "requirements.txt"), "utf8").match(/^(pandas|numpy)==.*/gm) ?? [];
  const packages = await lockPackages(
    "native",
    pins.map((pin) => `${pin}; python_version >= "3.11"`),
  );
  yield* await inScratchFolder(async (dir) => {
    const mounts = { "/data": { from: dir } };
    const grants = { engine: "native", clock: true, packages, mounts, limits: { memoryBytes: 2 ** 31 } } as const;
    const jobIn = groupedCsv(dir);
    const setting = { bin, grants, csv: { ours: jobIn("/data"), theirs: jobIn(dir) } };
    return [
      ...(await cleanCalls(setting)),
      ...(await replCalls(setting)),
      await heavyWork(setting),
      await idleSessions(setting),
    ];
  });
}

async function cleanCalls({ bin, grants, csv }: Setting): Promise<Row[]> {
  await using python = oneShotExecutor(grants);
  await using kernels = startScript(bin, JUPYTER, "new kernel");
  const confinement = ["--unshare-all", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"];
  const command = [...confinement, join(bin, "python"), "-c", csv.theirs.code.replace(/.*$/, "print($&)")];
  const { ours, wrapped, kernel } = await interleave(7, {
    ours: () => timed(() => runConfined(python, csv.ours), 30),
    wrapped: () => timed(() => equal(Number(execFileSync("bwrap", command)), csv.theirs.expected), 2),
    kernel: () => kernels.measure(csv.theirs, 1),
  });
  const row = { what: "A clean call that groups a CSV with pandas", unit: "ms", ours } as const;
  return [
    { ...row, against: "a new `python` under bubblewrap", theirs: wrapped, target: { timesBetter: 10 } },
    { ...row, against: "a new Jupyter kernel", theirs: kernel, target: { timesBetter: 30 } },
  ];
}

async function replCalls({ bin, grants, csv }: Setting): Promise<Row[]> {
  await using python = replExecutor(grants);
  await using agent = pythonAgent({ ...grants, mode: "repl" });
  await using kernel = startScript(bin, JUPYTER, "warm kernel");
  await Promise.all([runConfined(python, csv.ours), agent.run(csv.ours.code), kernel.measure(csv.theirs, 1)]);
  const { ours, turn, theirs } = await interleave(7, {
    ours: () => timed(() => runConfined(python, SMALL), 50),
    turn: () => timed(async () => equal(await agent.run(SMALL.code), SMALL.expected), 50),
    theirs: () => kernel.measure(SMALL, 50),
  });
  const peer = { unit: "ms", against: "a warm Jupyter cell", theirs } as const;
  return [
    { what: "A REPL call, with rollback", ours, ...peer, target: { timesAtMost: 2 } },
    { what: "The same, in a whole turn that saves the session", ours: turn, ...peer },
  ];
}

async function heavyWork({ bin, grants }: Setting): Promise<Row> {
  await using python = oneShotExecutor(grants);
  await using plain = startScript(bin, JUPYTER, "unconfined");
  const times = await interleave(7, {
    ours: () => timed(() => runConfined(python, HEAVY)),
    theirs: () => plain.measure(HEAVY, 1),
  });
  const against = "unconfined `python`, warm";
  return { what: "Heavy pandas work", unit: "ms", ...times, against, target: { timesAtMost: 1.05 } };
}

async function idleSessions({ bin, grants, csv }: Setting): Promise<Row> {
  await using kernel = startScript(bin, JUPYTER, "memory");
  const input = JSON.stringify({ grants, job: csv.ours, sessions: SESSIONS });
  const megabytes = await interleave(2, {
    ours: () => Number(timedNode([program("native-memory")], { input }).stdout),
    theirs: () => kernel.measure(csv.theirs, 1),
  });
  const what = `${SESSIONS} idle sessions that have grouped the CSV, with the host`;
  return { what, unit: "MB", ...megabytes, against: "one such Jupyter kernel", target: { timesAtMost: 10 } };
}
