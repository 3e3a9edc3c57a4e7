import { content, functionCallsOf, functionResponsesOf, InMemoryStore, inlineData, modelAgent } from "adk-gen";
import fc from "fast-check";
import { expect, test } from "vitest";
import { runnerOf, SESSION, tool } from "../support/agents.js";
import { STRICT_APIS, strictProvider } from "../support/strict-providers.js";

const PNG = Buffer.from("\x89PNG\r\n\x1a\n0000", "latin1");
const JUNK = Buffer.from("not what it says");

const FILES = [
  inlineData("image/png", PNG),
  inlineData("image/png", JUNK),
  inlineData("image/png", Buffer.alloc(0)),
  inlineData("image/heic", JUNK),
  inlineData("application/pdf", JUNK),
  inlineData("application/zip", JUNK),
  inlineData("text/csv", Buffer.alloc(300_000, "a,b\n")),
  { fileData: { mimeType: "video/mp4", fileUri: "gs://bucket/film.mp4" } },
];

const RESULTS = [
  "ok",
  "x ".repeat(400_000),
  { $ref: "#/a" },
  "half \ud83d",
  "FORBIDDEN",
  Array(30_000).fill({ n: 1 }),
  "",
];

const call = (name, args = {}) => ({ name, args });

/** What the model does with a turn's message. After results, it answers. */
const REPLIES = [
  { text: "Fine." },
  { text: "long ".repeat(12_000) },
  { text: "half \udc00" },
  { text: "FORBIDDEN" },
  { text: "" },
  { text: "The total is", finish: "length" },
  { text: "The total is", ending: "cut" },
  { text: "The total is", ending: "stall" },
  { status: 400 },
  { status: 500 },
  { calls: [call("functions.give", { n: 0 }), call("no such tool!")] },
  { calls: [call("give", { n: 0, padding: "y".repeat(90_000) })] },
  { calls: [call("give", { n: 0 }), call("pay")] },
  { calls: [call("stop"), call("give", { n: 0 })] },
  { calls: [call("fail")] },
  ...RESULTS.map((_, n) => ({ calls: [call("give", { n })] })),
  ...FILES.map((_, n) => ({ calls: [call("attach", { n })] })),
];

const EXTRAS = [[], [], [], [" "], ["half \ud800"], ["FORBIDDEN"], ["z ".repeat(30_000)], ["z ".repeat(500_000)]];

const turns = fc.array(
  fc.record({
    reply: fc.nat(REPLIES.length - 1),
    extra: fc.nat(EXTRAS.length + FILES.length - 1),
    approves: fc.option(fc.boolean()),
    restarts: fc.boolean(),
  }),
  { minLength: 1, maxLength: 6 },
);

test.each(STRICT_APIS)("whatever turns came before, a plain hello works, and is not refused twice: %s", async (api) => {
  let next = [];
  const { model, refusals } = await strictProvider(api, {
    contextTokens: 20_000,
    reply: ({ hasTools }) =>
      hasTools ? (next[0]?.status ? next[0] : (next.shift() ?? { text: "Hi." })) : { text: "A summary." },
  });
  let controller: AbortController;
  const tools = [
    tool("give", ({ n }) => RESULTS[n]),
    tool("attach", ({ n }, ctx) => ctx.attach(FILES[n])),
    tool("pay", () => "paid", { approval: "always" }),
    tool("stop", () => controller.abort()),
    tool("fail", () => Promise.reject(new Error("broken \ud800"))),
  ];
  const agent = modelAgent({ name: "a", model, instruction: "Help.", tools });

  const play = async (played) => {
    const store = new InMemoryStore();
    let runner = runnerOf(agent, store);
    for (const { reply, extra, approves, restarts } of played) {
      controller = new AbortController();
      next = [REPLIES[reply]];
      const message = content("user", "Go.", ...(EXTRAS[extra] ?? [FILES[extra - EXTRAS.length]]));
      let pending = [];
      try {
        for await (const event of runner.run({ ...SESSION, message, signal: controller.signal })) {
          if (event.partial && REPLIES[reply].ending === "stall") break;
          pending = Object.values(event.actions.requestedToolConfirmations ?? {});
        }
        if (pending[0] && approves !== null) await runner.answer(pending[0], approves);
      } catch (error) {
        expect(error.name).toBe("AdkError");
      }
      if (restarts) runner = runnerOf(agent, store);
    }
    next = [];
    expect((await runner.say("hello")).text).toBe("Hi.");
    const before = refusals.length;
    expect((await runnerOf(agent, store).say("hello")).text).toBe("Hi.");
    // The first hello may have left the history just short of the limit.
    expect(refusals.slice(before).filter((reason) => !/token|context/i.test(reason))).toEqual([]);
    const contents = (await runner.events()).map((event) => event.content);
    const idsOf = (parts) => parts.map(({ id }) => id).sort();
    expect(idsOf(contents.flatMap(functionResponsesOf))).toEqual(idsOf(contents.flatMap(functionCallsOf)));
  };
  await fc.assert(fc.asyncProperty(turns, play), { seed: 2027, numRuns: 60 });
});
