import { equal } from "node:assert/strict";
import { join } from "node:path";
import {
  type Agent,
  functionTool,
  InMemoryStore,
  type Llm,
  mapAgent,
  modelAgent,
  parallelAgent,
  Runner,
  type Store,
  sqliteStore,
} from "adk-gen";
import { inScratchFolder, interleave, timed } from "../measure.js";
import type { Row } from "../report.js";
import { besidePeers } from "./workflow-peers.js";

let answers = 0;

/** Calls a tool, and then answers. */
const model: Llm = {
  name: "instant",
  async *generateContent({ contents }) {
    const hasResult = contents.at(-1)?.role === "tool";
    if (hasResult) answers++;
    yield {
      content: { role: "model", parts: [hasResult ? { text: "done" } : { functionCall: { name: "look", args: {} } }] },
    };
  },
};
const tools = [functionTool({ name: "look", execute: () => 1 })];

const SHAPES: Record<string, (size: number) => Agent> = {
  map: () =>
    mapAgent({
      name: "all",
      over: "order.lines",
      as: "line",
      agent: modelAgent({ name: "one", model, tools, instruction: "Check {line} of {order.id}." }),
      saveAs: "results",
    }),
  parallel: (length) =>
    parallelAgent({
      name: "all",
      agents: Array.from({ length }, (_, index) =>
        modelAgent({ name: `one_${index}`, model, tools, instruction: "Check." }),
      ),
    }),
};

export async function* suite(): AsyncIterable<Row> {
  for (const [kind, shape] of Object.entries(SHAPES)) {
    yield await growth(`A \`${kind}\` of 10,000 model agents`, 5, shape, (work) => work(new InMemoryStore()));
    yield await growth("The same on SQLite", 3, shape, (work) =>
      inScratchFolder(async (dir) => work(await sqliteStore(join(dir, "sessions.db")))),
    );
  }
  yield* besidePeers();
}

type WithStore = (work: (store: Store) => Promise<number>) => Promise<number>;

async function growth(
  what: string,
  rounds: number,
  shape: (size: number) => Agent,
  withStore: WithStore,
): Promise<Row> {
  /** Each side does the same work in all, and keeps all of its sessions, so that both pay alike for the heap. */
  const contender = (size: number) => {
    const agent = shape(size);
    const state = { order: { id: 1, lines: Array.from({ length: size }, (_, index) => index) } };
    return () =>
      withStore(async (store) => {
        const runner = new Runner({ appName: "bench", agent, store });
        answers = 0;
        const ms = await timed(
          (index) => runner.ask({ userId: "u", sessionId: `s${index}`, message: "Go", state }),
          10_000 / size,
        );
        equal(answers, 10_000);
        await store.close();
        return ms;
      });
  };
  const times = await interleave(rounds, { ours: contender(10_000), theirs: contender(1000) });
  return { what, unit: "ms", ...times, against: "one of 1,000", target: { timesAtMost: 12 } };
}
