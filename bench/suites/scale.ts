import { deepEqual, equal, match } from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import {
  type Agent,
  content,
  functionTool,
  inlineData,
  loopAgent,
  type ModelAgentOptions,
  modelAgent,
  pythonTool,
  Runner,
  type ScriptedReply,
  type Store,
  scriptedModel,
  sqliteStore,
} from "adk-gen";
import { buildProject } from "../../test/support/server-project.js";
import { CLI, type Contender, inScratchFolder, interleave, REPOSITORY, timed, timedNode } from "../measure.js";
import type { Row } from "../report.js";

// Each job beside itself at a tenth of the size. Ten times the cost is linear; the target leaves room for noise.

const LINEAR = { timesAtMost: 15 };
const DONE = { text: "done" };

/** Sets a job of this size up, untimed. */
type Job = (size: number) => Contender | Promise<Contender>;

export async function* suite(): AsyncIterable<Row> {
  yield await tenfold("A reply of 10,000 tool calls", 10_000, manyCalls);
  yield await tenfold("2,000 calls of an agent as a tool, in turn", 2000, agentCalls);
  yield await tenfold("A loop of 3,000 rounds", 3000, longLoop);
  yield* await inScratchFolder(async (dir) => {
    const store = await sqliteStore(join(dir, "sessions.db"));
    try {
      return [
        await tenfold("A tool result of 100,000 rows, on SQLite", 100_000, (rows) => largeResult(rows, store)),
        await tenfold("An attachment of 20,000 kB, on SQLite", 20_000, (size) => attachment(size, store)),
        await tenfold("A CSV of 50,000 kB, attached and copied by Python, on SQLite", 50_000, (size) =>
          copiedFile(size, store),
        ),
        await tenfold("A cold turn in a session of 10,000 events, on SQLite", 10_000, (size) => coldTurn(size, store)),
        await tenfold("Listing 5,000 sessions with their state, on SQLite", 5000, (size) => listing(size, store)),
        await tenfold("`adk-gen test` on 200 agents, types and tests", 200, (size) => bigSpec(size, dir)),
      ];
    } finally {
      await store.close();
    }
  });
}

async function tenfold(what: string, size: number, job: Job): Promise<Row> {
  const times = await interleave(5, { ours: await job(size), theirs: await job(size / 10) });
  return { what, unit: "ms", ...times, against: (size / 10).toLocaleString("en-US"), target: LINEAR };
}

function scripted(name: string, replies: ScriptedReply[], options: Partial<ModelAgentOptions> = {}): Agent {
  return modelAgent({ name, instruction: "Obey.", model: scriptedModel({ [name]: replies }), ...options });
}

/** Times one turn in a new session, which must yield this many events and end on the script's answer. */
function turnOf(agent: Agent, eventCount: number, store?: Store, message = content("user", "Go.")): Contender {
  return () =>
    timed(async () => {
      const events = [];
      const runner = new Runner({ appName: "app", agent, store });
      for await (const event of runner.run({ userId: "u", sessionId: randomUUID(), message, stream: false }))
        events.push(event);
      deepEqual([events.length, events.at(-1)?.content?.parts], [eventCount, [DONE]]);
    });
}

function manyCalls(count: number): Contender {
  const tools = [functionTool({ name: "one", execute: () => 1 })];
  return turnOf(scripted("a", [{ calls: Array(count).fill({ call: "one" }) }, DONE], { tools }), 3);
}

function agentCalls(count: number): Contender {
  const calls = Array(count).fill({ call: "b", args: { request: "Go." } });
  const options = { tools: [scripted("b", Array(count).fill(DONE))], limits: { turns: count + 1 } };
  return turnOf(scripted("a", [...calls, DONE], options), 3 * count + 1);
}

function longLoop(maxRounds: number): Contender {
  const agents = ["writer", "critic"].map((name) => scripted(name, Array(maxRounds).fill(DONE)));
  return turnOf(loopAgent({ name: "loop", agents, maxRounds }), 2 * maxRounds);
}

function largeResult(length: number, store: Store): Contender {
  const rows = Array.from({ length }, (_, id) => ({ id, name: `row ${id}`, tags: ["a", "b"] }));
  const tools = [functionTool({ name: "rows", execute: () => rows })];
  return turnOf(scripted("a", [{ call: "rows" }, DONE], { tools }), 3, store);
}

function attachment(kilobytes: number, store: Store): Contender {
  const message = content("user", inlineData("image/png", Buffer.alloc(kilobytes * 1000, 7)));
  return turnOf(scripted("a", [DONE]), 1, store, message);
}

function copiedFile(kilobytes: number, store: Store): Contender {
  const code = "import shutil\nshutil.copyfile('/artifacts/in.csv', '/artifacts/out.csv')";
  const tools = [pythonTool({ name: "python", artifacts: "read-write" })];
  const agent = scripted("a", [{ call: "python", args: { code } }, { echo: true }], { tools });
  const runner = new Runner({ appName: "app", agent, store });
  const message = content("user", inlineData("text/csv", Buffer.alloc(kilobytes * 1000, "1,2\n"), "in.csv"));
  return () =>
    timed(async () => {
      const { text } = await runner.ask({ userId: "u", sessionId: randomUUID(), message });
      equal(JSON.parse(text).files[0].bytes, kilobytes * 1000);
    });
}

async function coldTurn(eventCount: number, store: Store): Promise<Contender> {
  const agent = scripted("a", Array(eventCount + 100).fill(DONE));
  const request = { userId: "u", sessionId: randomUUID(), message: "Go." };
  const filling = loopAgent({ name: "loop", agents: [agent], maxRounds: eventCount - 1 });
  await new Runner({ appName: "app", agent: filling, store }).ask(request);
  return () => timed(async () => equal((await new Runner({ appName: "app", agent, store }).ask(request)).text, "done"));
}

async function listing(length: number, store: Store): Promise<Contender> {
  const { sessions } = new Runner({ appName: "app", agent: scripted("a", []), store });
  const userId = randomUUID();
  await Promise.all(Array.from({ length }, (_, n) => sessions.create({ userId, sessionId: `s${n}` }, { n })));
  return () =>
    timed(async () => equal(new Set((await sessions.list(userId)).map(({ state }) => state.n)).size, length));
}

/** Every type reaches every other, and every agent too. */
function bigSpec(length: number, parent: string): Contender {
  const cwd = join(parent, `spec-${length}`);
  const each = (line: (n: number, next: number) => string): string =>
    Array.from({ length }, (_, n) => `  ${line(n, (n + 1) % length)}`).join("\n");
  buildProject(REPOSITORY, cwd, {
    "spec/big.agent.yaml": `version: 1
root: a0
defaults: { model: ollama/scripted }
types:
${each((n, next) => `T${n}: { fields: { id: string, "next?": T${next} } }`)}
functions:
${each((n) => `f${n}: { description: Find., params: { id: string }, returns: T${n} }`)}
agents:
${each((n, next) => `a${n}: { description: Finds., instruction: Find., tools: [f${n}], transfer: [a${next}] }`)}
tests:
${each((n) => `- { name: t${n}, script: { a0: [{ call: f0, args: { id: x } }, { echo: true }] }, turns: [{ user: Go., expect: { calls: [{ call: f0 }] } }] }`)}
`,
    "spec/big.handlers.ts": `export default {\n${each((n) => `f${n}: (args) => args,`)}\n};`,
  });
  return () => {
    const { ms, stdout } = timedNode([CLI, "test"], { cwd });
    match(stdout, new RegExp(`\n${length} passed, 0 failed`));
    return ms;
  };
}
