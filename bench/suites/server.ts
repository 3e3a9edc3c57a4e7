import { deepEqual, equal } from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { type Event, textOf } from "adk-gen";
import type { Server } from "../../test/support/server-process.js";
import { type Order, orderRequest, SESSIONS, startGoogleShop, startOurShop } from "../../test/support/shop.js";
import { inScratchFolder, interleave, REPOSITORY, timed } from "../measure.js";
import type { Row } from "../report.js";
import { installRequirements } from "../virtual-env.js";

/** The message, the call, its result and the answer. */
const EVENTS_PER_TURN = 4;
const LONG_SESSION_TURNS = 10_000 / EVENTS_PER_TURN;
const SHORT_SESSION_TURNS = 5;
const CROWD = 200;

type NextTurn = () => Promise<void>;

export async function* suite(): AsyncIterable<Row> {
  const programs = installRequirements("bench/google-adk");
  if (programs) yield* await withOurs(SHORT_SESSION_TURNS, (ours) => besideGoogle(ours, join(programs, "adk")));
  else console.error("Skipping the comparison with Google's server: there is no python3.");
  yield* await withOurs(SHORT_SESSION_TURNS, underCrowd);
  yield* await withOurs(LONG_SESSION_TURNS + 500, inLongSession);
}

function besideGoogle(ours: Server, adk: string): Promise<Row[]> {
  return inScratchFolder(async (dir) => {
    await using google = await startGoogleShop(REPOSITORY, dir, adk);
    const rows: Row[] = [];
    for (const clients of [1, 10]) {
      const times = await interleave(7, {
        ours: () => timePerTurn(ours, clients, 100 / clients),
        theirs: () => timePerTurn(google, clients, 10 / clients),
      });
      const what = `Time per turn, with ${clients === 1 ? "one client" : `${clients} clients`}`;
      rows.push({ what, unit: "ms", ...times, against: "Google's `adk api_server`", target: { timesBetter: 5 } });
    }
    return rows;
  });
}

async function underCrowd(server: Server): Promise<Row[]> {
  const memory: number[] = [];
  const times = await interleave(23, {
    async ours() {
      const time = await timePerTurn(server, CROWD, 1);
      memory.push(server.megabytes());
      return time;
    },
    theirs: () => timePerTurn(server, 1, 20),
  });
  return [
    { what: `Time per turn, with ${CROWD} clients and no error`, unit: "ms", ...times, against: "with one client" },
    {
      what: `Memory under ${CROWD} clients, after 21,000 to 26,000 turns`,
      unit: "MB",
      ours: memory.slice(-5),
      against: "after 4,000 to 9,000",
      theirs: memory.slice(3, 8),
      target: { timesAtMost: 1.2 },
    },
  ];
}

async function inLongSession(server: Server): Promise<Row[]> {
  const id = randomUUID();
  const long = await openSession(server, id);
  await timed(long, LONG_SESSION_TURNS);
  equal(JSON.parse(await ok(server, "GET", `${SESSIONS}/${id}`)).events.length, 10_000);
  const times = await interleave(49, {
    ours: () => timed(long, SHORT_SESSION_TURNS),
    theirs: async () => timed(await openSession(server), SHORT_SESSION_TURNS),
  });
  const what = "A turn in an open session of 10,000 events";
  return [{ what, unit: "ms", ...times, against: "one in a new session", target: { timesAtMost: 2 } }];
}

/** The inverse of turns per second. Each client creates its sessions one after another, and takes five turns in each. */
async function timePerTurn(server: Server, clients: number, sessionsEach: number): Promise<number> {
  const client = (): Promise<number> =>
    timed(async () => timed(await openSession(server), SHORT_SESSION_TURNS), sessionsEach);
  const total = await timed(() => Promise.all(Array.from({ length: clients }, client)));
  return total / (clients * sessionsEach * SHORT_SESSION_TURNS);
}

async function openSession(server: Server, sessionId: string = randomUUID()): Promise<NextTurn> {
  await ok(server, "POST", SESSIONS, { sessionId });
  let turns = 0;
  return async () => {
    const events: Event[] = JSON.parse(await ok(server, "POST", "/run", orderRequest(sessionId, addition(turns++))));
    const [, result, answer] = events.slice(1 - EVENTS_PER_TURN);
    deepEqual([result?.actions.stateDelta, JSON.parse(textOf(answer?.content))], [{ total: turns }, { total: turns }]);
  };
}

function addition(turn: number): Order {
  return { call: "add", args: { a: turn, b: 1 } };
}

async function ok(server: Server, method: string, path: string, body?: object): Promise<string> {
  const reply = await server.send(method, path, body);
  if (reply.status !== 200) throw new Error(`${method} ${path} gave ${reply.status}: ${reply.body}`);
  return reply.body;
}

function withOurs(turns: number, measure: (server: Server) => Promise<Row[]>): Promise<Row[]> {
  const orders = Array.from({ length: turns }, (_, turn) => addition(turn));
  return inScratchFolder(async (dir) => {
    await using server = await startOurShop(REPOSITORY, dir, orders);
    return await measure(server);
  });
}
