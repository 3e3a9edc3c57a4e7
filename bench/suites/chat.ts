import { join } from "node:path";
import { type Server, startServer } from "../../test/support/server-process.js";
import { holdChat } from "../chats/hold-chat.js";
import { inScratchFolder, interleave, program, timed } from "../measure.js";
import type { Row } from "../report.js";

const CLIENTS = 50;

interface Contender {
  readonly server: Server;
  /** How many chats each client holds in one round. */
  readonly chats: number;
  /** Mastra's guide has the page send only the new message, and name the thread. */
  readonly namesThread?: boolean;
}

export async function* suite(): AsyncIterable<Row> {
  yield* await inScratchFolder(async (dir) => {
    const start = (...args: string[]): Promise<Server> =>
      startServer(process.execPath, [program("chat-server"), ...args], dir);
    await using inMemory = await start("adk-gen");
    await using ai = await start("ai");
    await using onSqlite = await start("adk-gen", join(dir, "ours.db"));
    await using mastra = await start("mastra", join(dir, "mastra.db"));
    const besideAi = { against: "the AI SDK's own route", target: { timesBetter: 2 } };
    return [
      await rowOf("memory store", 5, { server: inMemory, chats: 8 }, { server: ai, chats: 2 }, besideAi),
      await rowOf("memory store", 50, { server: inMemory, chats: 1 }, { server: ai, chats: 1 }, besideAi, 3),
      await rowOf(
        "SQLite",
        5,
        { server: onSqlite, chats: 4 },
        { server: mastra, chats: 1, namesThread: true },
        { against: "Mastra's server", target: { timesBetter: 5 } },
        3,
      ),
    ];
  });
}

async function rowOf(
  store: string,
  turns: number,
  ours: Contender,
  theirs: Contender,
  beside: Pick<Row, "against" | "target">,
  rounds = 7,
): Promise<Row> {
  const times = await interleave(rounds, {
    ours: () => timePerTurn(ours, turns),
    theirs: () => timePerTurn(theirs, turns),
  });
  const what = `Time per streamed turn, with ${CLIENTS} clients, in chats of ${turns} (${store})`;
  return { what, unit: "ms", ...times, ...beside };
}

/** The inverse of turns per second. */
async function timePerTurn(contender: Contender, turns: number): Promise<number> {
  const client = (): Promise<number> =>
    timed(() => holdChat(contender.server, turns, contender.namesThread), contender.chats);
  const total = await timed(() => Promise.all(Array.from({ length: CLIENTS }, client)));
  return total / (CLIENTS * contender.chats * turns);
}
