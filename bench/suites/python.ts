import { equal } from "node:assert/strict";
import { oneShotExecutor, replExecutor } from "adk-gen";
import { loadPyodide } from "pyodide";
import { interleave, program, timed, timedNode } from "../measure.js";
import { editDistance, type Job, runConfined, runStock } from "../python/jobs.js";
import { lockPackages } from "../python/locked-packages.js";
import { pythonAgent } from "../python-agent.js";
import { BOUND, type Row } from "../report.js";

const SESSIONS = 100;

export async function* suite(): AsyncIterable<Row> {
  yield await coldStart();
  yield* await smallCalls();
  yield await callWithNumpy();
  yield await memoryOfSessions();
  yield await largeSession();
  yield* fullSessions();
  yield await twoBusySessions();
  yield await computing();
}

async function coldStart(): Promise<Row> {
  const cold = (name: string) => (): number => {
    const { ms, stdout } = timedNode([program(name)]);
    equal(stdout, "4950\n");
    return ms;
  };
  return {
    what: "Cold process to first result",
    unit: "ms",
    ...(await interleave(7, { ours: cold("first-result"), theirs: cold("first-result-stock") })),
    against: "stock Pyodide",
    target: { timesBetter: 7 },
  };
}

async function smallCalls(): Promise<Row[]> {
  const small = (n: number): Job => ({ code: `sum(range(100)) + ${n}`, input: null, expected: 4950 + n });
  await using executor = oneShotExecutor();
  await using agent = pythonAgent();
  await using repl = pythonAgent({ mode: "repl" });
  for (let id = 0; id < SESSIONS; id++) await repl.run(`mine = ${id}`, `s${id}`);
  const inSession = async (id: number): Promise<void> =>
    equal(await repl.run("sum(range(100)) + mine", `s${id}`), 4950 + id);

  const { oneShot, turn, switching, theirs } = await interleave(7, {
    oneShot: () => timed((n) => runConfined(executor, small(n)), 1000),
    turn: () => timed(async (n) => equal(await agent.run(small(n).code), 4950 + n), 500),
    switching: () => timed((n) => inSession(n % SESSIONS), 3 * SESSIONS),
    theirs: () => timed(async () => runStock(await loadPyodide(), small(0))),
  });
  const peer = { unit: "ms", against: "stock Pyodide, a new instance each", theirs } as const;
  return [
    { what: "One-shot call on a clean interpreter, sustained", ours: oneShot, ...peer, target: { timesBetter: 2000 } },
    { what: "The same, with an agent's whole turn around it", ours: turn, ...peer },
    { what: "A call in another of 100 REPL sessions", ours: switching, ...peer, target: { timesBetter: 1000 } },
  ];
}

async function callWithNumpy(): Promise<Row> {
  await using plain = oneShotExecutor();
  await using numpy = oneShotExecutor({ packages: await lockPackages("pyodide", ["numpy"]) });
  const job = (code: string): Job => ({ code, input: null, expected: 4950 });
  const times = await interleave(7, {
    ours: () => timed(() => runConfined(numpy, job("import numpy\nint(numpy.arange(100).sum())")), 100),
    theirs: () => timed(() => runConfined(plain, job("sum(range(100))")), 500),
  });
  const what = "A clean one-shot call with numpy, sustained";
  return { what, unit: "ms", ...times, against: "one without", target: { timesAtMost: 10 } };
}

async function memoryOfSessions(): Promise<Row> {
  const megabytes = (holding: string) => () => Number(timedNode([program("python-memory"), holding]).stdout);
  return {
    what: "Memory with 1,000 small live sessions, all processes",
    unit: "MB",
    ...(await interleave(2, { ours: megabytes("1000"), theirs: megabytes("stock") })),
    against: "one stock instance",
    target: { timesAtMost: 5 },
  };
}

async function largeSession(): Promise<Row> {
  await using python = pythonAgent({ mode: "repl" });
  await python.run("count = 0", "empty");
  await python.run("import random\ncount = 0\ndata = [random.randbytes(1000) for _ in range(100_000)]", "large");
  const calls = (session: string) => async (): Promise<number> => {
    // The first call brings the session to a worker.
    const before = Number(await python.run("count", session));
    return timed(async (n) => equal(await python.run("count += 1\ncount", session), before + n + 1), 30);
  };
  return {
    what: "A small call in a session holding 100 MB (memory store)",
    unit: "ms",
    ...(await interleave(7, { ours: calls("large"), theirs: calls("empty") })),
    against: "the same call in an empty session",
    target: { timesAtMost: 5 },
  };
}

/** Each scenario runs once, in a process of its own. */
function* fullSessions(): Iterable<Row> {
  const scenarios = [
    ["100 sessions with 200 MB in /tmp, ten at a time (memory store)", "100 10 0 200 memory"],
    ["Twelve sessions with 200 MB in /tmp, all at once (SQLite)", "12 12 0 200 sqlite"],
    ["One session with 200 MiB of variables (SQLite)", "1 1 200 0 sqlite"],
  ] as const;
  for (const [what, args] of scenarios) {
    const { hostMb, workerMb, stallMs } = JSON.parse(timedNode([program("full-sessions"), ...args.split(" ")]).stdout);
    const bounded = (figure: string, unit: Row["unit"], ours: number, bound: number): Row => ({
      what: `${what}: ${figure}`,
      unit,
      ours: [ours],
      against: BOUND,
      theirs: [bound],
      target: { timesAtMost: 1 },
    });
    yield bounded("the host's peak", "MB", hostMb, 1500);
    yield bounded("the largest worker", "MB", workerMb, 800);
    yield bounded("the longest stall", "ms", stallMs, 200);
  }
}

async function twoBusySessions(): Promise<Row> {
  await using first = replExecutor();
  await using second = replExecutor();
  const { code, input, expected } = editDistance(500);
  const busy = (python: typeof first): Promise<number> =>
    timed(async () => equal((await python.execute({ code, input })).output, expected), 5);
  const times = await interleave(7, {
    ours: async () => (await timed(() => Promise.all([busy(first), busy(second)]))) / 10,
    theirs: () => busy(first),
  });
  const what = "Two busy sessions on two cores, for each call";
  return { what, unit: "ms", ...times, against: "one busy session", target: { timesBetter: 1.7 } };
}

async function computing(): Promise<Row> {
  await using python = oneShotExecutor();
  const stock = await loadPyodide();
  const job = editDistance(1500);
  const times = await interleave(7, {
    ours: () => timed(() => runConfined(python, job)),
    theirs: () => timed(() => runStock(stock, job)),
  });
  return {
    what: "Compute-heavy code",
    unit: "ms",
    ...times,
    against: "stock Pyodide, warm",
    target: { timesAtMost: 1.15 },
  };
}
