import { AdkError, functionResponsesOf, InMemoryStore, inlineData, modelAgent, parallelAgent, textOf } from "adk-gen";
import { expect, test } from "vitest";
import { calls, outline, runnerOf, scripted, tool } from "../support/agents.js";

const words = (count: number) => "word ".repeat(count / 5);
const tokensOf = (request) => Math.ceil(JSON.stringify(request).length / 4);
const says = (...parts) => ({ content: { role: "model", parts } });

/**
 * An agent on a model that takes `limit` tokens. "fetch N" has it call a tool that gives N bytes, "repeat N" call
 * that tool N times, and it answers anything else with "Fine.".
 */
function limited(
  limit: number,
  { tellsLimit = true, refuses = (_) => false, fails = (_) => undefined, known = undefined, ...options } = {},
) {
  const log = { accepted: [], summarised: [], rejected: 0, fetched: 0 };
  const model = {
    name: "limited",
    contextTokens: known,
    async *generateContent({ contents, tools, systemInstruction }) {
      const request = { contents: [...contents], tools, systemInstruction };
      const sent = tokensOf(request);
      const code = sent > limit ? "context_overflow" : refuses(JSON.stringify(request)) && "request_refused";
      if (code) {
        log.rejected++;
        throw new AdkError("model", `the provider says ${code}`, {
          code,
          tokens: tellsLimit ? { sent, limit } : undefined,
        });
      }
      const usage = { promptTokenCount: sent };
      const failure = tools.length > 0 && fails(JSON.stringify(request));
      if (failure instanceof Error) throw failure;
      if (failure) return yield failure;
      if (tools.length === 0) {
        yield { ...says({ text: `Summary ${log.summarised.push(textOf(contents[0]))}.` }), usage };
        return;
      }
      log.accepted.push(request);
      const [verb, count] = textOf(contents.findLast((one) => /^(fetch|repeat|say|hello)/.test(textOf(one)))).split(
        " ",
      );
      const callsNext =
        verb === "repeat" ? log.fetched < Number(count) : verb === "fetch" && /^fetch/.test(textOf(contents.at(-1)));
      const args = { bytes: verb === "fetch" ? Number(count) : 1500 };
      yield { ...says(callsNext ? { functionCall: { name: "fetch", args } } : { text: "Fine." }), usage };
    },
  };
  const fetch = tool("fetch", ({ bytes }) => `${++log.fetched} ${words(bytes)}`);
  return Object.assign(modelAgent({ name: "a", model, instruction: "Help.", tools: [fetch], ...options }), { log });
}

const compactionsOf = async (runner) => (await runner.events()).filter(({ actions }) => actions.compaction);
const kindsOf = async (runner) =>
  (await compactionsOf(runner)).map(({ actions }) => actions.compaction.steps.map(({ kind }) => kind));

test("large old results are shortened first, once, and the log keeps them whole", async () => {
  const agent = limited(20_000);
  const runner = runnerOf(agent);
  for (const message of ["fetch 60000", "fetch 30000", "hello"]) await runner.say(message);
  expect([await kindsOf(runner), agent.log.rejected, agent.log.summarised]).toEqual([[["shorten"]], 1, []]);
  const shown = agent.log.accepted.at(-1).contents.flatMap(functionResponsesOf);
  expect(shown[0].response.result).toContain("characters are cut here");
  expect(shown[1].response.result).toHaveLength(30_002);
  expect((await runner.results())[0].result).toHaveLength(60_002);
});

test.each([true, false])(
  "old turns are summarised, and any runner then sends the same (limit told: %s)",
  async (tellsLimit) => {
    const store = new InMemoryStore();
    const agent = limited(4000, { tellsLimit });
    const runner = runnerOf(agent, store);
    for (let turn = 0; turn < 12; turn++) await runner.say(`say ${turn} ${words(1500)}`);
    expect(agent.log.summarised[0]).toMatch(/^\[user\] say 0 word.*\[you\] Fine\./s);
    const [event] = await compactionsOf(runner);
    expect([agent.log.rejected, event.usageMetadata.promptTokenCount > 1000]).toEqual([1, true]);

    const last = outline(agent.log.accepted.at(-1));
    expect(last[0]).toMatch(/^user: \[A summary.*\nSummary \d\.$/);
    expect(last[1]).toMatch(/^user: say \d+ /);
    const restarted = limited(4000);
    await runnerOf(restarted, store).say("hello");
    expect(outline(restarted.log.accepted[0])).toEqual([...last, "model: Fine.", "user: hello"]);
    expect(restarted.log).toMatchObject({ rejected: 0, summarised: [] });
  },
);

test("one long turn keeps its request whole, and each call with its result", async () => {
  const agent = limited(3000);
  const request = `repeat 30 ${words(3000)}`;
  expect((await runnerOf(agent).say(request)).text).toBe("Fine.");
  expect(agent.log.fetched).toBe(30);
  for (const sent of agent.log.accepted) {
    const [first, ...rest] = outline(sent);
    expect(first).toBe(`user: ${request}`);
    expect(rest.join("|")).toMatch(/^(user: \[A summary[^|]*\|)?(model: <fetch>\|tool: <fetch>\|?)*$/);
  }
  expect(agent.log.summarised.at(-1)).toContain("Summary");
});

test("a latest result that is larger than the whole context is cut to fit", async () => {
  const agent = limited(2000, { tellsLimit: false });
  expect((await runnerOf(agent).say("fetch 90000")).text).toBe("Fine.");
  expect(functionResponsesOf(agent.log.accepted.at(-1).contents.at(-1))[0].response.result).toMatch(
    /^1 word.*cut here/s,
  );
});

test.each([true, false])(
  "a message that can never fit fails alone, and costs no history (limit told: %s)",
  async (tellsLimit) => {
    const agent = limited(4000, { tellsLimit });
    const runner = runnerOf(agent);
    await runner.say(`say my name is Ann ${words(1500)}`);
    await expect(runner.say(`say ${words(5_000_000)}`)).rejects.toMatchObject({ code: "context_overflow" });
    expect(await compactionsOf(runner)).toEqual([]);
    await runner.say("hello");
    expect(outline(agent.log.accepted.at(-1))).toEqual([
      `user: say my name is Ann ${words(1500)}`,
      "model: Fine.",
      expect.stringContaining("characters are cut here"),
      "user: hello",
    ]);
  },
);

test("with contextTokens, the provider never has to refuse", async () => {
  const agent = limited(4000, { known: 4000 });
  const runner = runnerOf(agent);
  for (let turn = 0; turn < 30; turn++) await runner.say(turn % 3 ? `say ${words(1000)}` : "fetch 20000");
  expect(agent.log.rejected).toBe(0);
  expect((await compactionsOf(runner)).length).toBeLessThan(15);
});

test("a before_model hook keeps its secrets out of the summary's request too", async () => {
  const hide = (request) => {
    request.contents = JSON.parse(JSON.stringify(request.contents).replaceAll("4242", "####"));
  };
  const agent = limited(4000, { hooks: { beforeModel: [hide] } });
  const runner = runnerOf(agent);
  for (let turn = 0; turn < 12; turn++) await runner.say(`say 4242 ${words(1500)}`);
  expect(agent.log.summarised.join()).toContain("####");
  expect(agent.log.summarised.join()).not.toContain("4242");
});

test("a pause outlives a compaction beside it", async () => {
  const paid = [];
  const pay = tool("pay", () => paid.push(1), { approval: "always" });
  const payer = scripted("payer", [calls("pay"), { text: "Paid." }], { tools: [pay] });
  const runner = runnerOf(parallelAgent({ name: "both", agents: [payer, limited(3000)] }));
  const { pending } = await runner.say("repeat 20");
  expect(await compactionsOf(runner)).not.toEqual([]);
  expect([(await runner.answer(pending[0])).text, paid]).toEqual(["Paid.", [1]]);
  expect(outline(payer.requests[1])).toEqual(["user: repeat 20", "model: <pay>", "tool: <pay>"]);
});

test("what a provider refuses is left out from then on, and the rest stays", async () => {
  const agent = limited(1e6, { refuses: (text) => /POISON|inlineData/.test(text) });
  const runner = runnerOf(agent);
  await runner.say("fetch 10");
  await expect(runner.say("say POISON")).rejects.toThrow("the provider says request_refused");
  expect(await compactionsOf(runner)).toEqual([]);
  await runner.say("hello");
  const picture = { role: "user", parts: [{ text: "say what this is" }, inlineData("image/png", Uint8Array.of(1))] };
  await expect(runner.say(picture)).rejects.toThrow("request_refused");
  await runner.say("hello");
  const { rejected } = agent.log;
  await runner.say("hello");
  expect(agent.log.rejected).toBe(rejected);
  expect(outline(agent.log.accepted.at(-1)).filter((line) => !/hello|Fine/.test(line))).toEqual([
    "user: fetch 10",
    "model: <fetch>",
    "tool: <fetch>",
    "user: [This is left out, since the model's provider refused it.]",
    "user: say what this is[A file (image/png) is left out here.]",
  ]);
});

test("a turn goes on when the provider refuses its latest result, and the model still knows of the call", async () => {
  const agent = limited(1e6, { refuses: (text) => text.includes("1 word") });
  expect((await runnerOf(agent).say("fetch 10")).text).toBe("Fine.");
  const { contents } = agent.log.accepted.at(-1);
  expect(outline({ contents })).toEqual(["user: fetch 10", "model: <fetch>", "tool: <fetch>"]);
  expect(functionResponsesOf(contents[2])[0].response).toEqual({
    withheld: expect.stringContaining("do not repeat it"),
  });
});

test("a value that makes the instruction too large is cut, and is not refused again", async () => {
  const agent = limited(4000, { instruction: "Notes: {notes}" });
  const runner = runnerOf(agent);
  await runner.say("hello", { state: { notes: words(1_000_000) } });
  const { rejected } = agent.log;
  expect((await runner.say("hello")).text).toBe("Fine.");
  expect(agent.log.rejected).toBe(rejected);
  expect(agent.log.accepted.at(-1).systemInstruction).toMatch(/^Notes: word.*characters are cut here.*word $/s);
});

test.each([1, 2, 3])("a refusal that passes after %i requests takes nothing from the history", async (count) => {
  let left = 0;
  const agent = limited(1e6, { refuses: () => left-- > 0 });
  const runner = runnerOf(agent);
  await runner.say("say my name is Ann");
  left = count;
  await runner.say("hello").catch(() => {});
  await runner.say("hello");
  expect(await compactionsOf(runner)).toEqual([]);
  expect(outline(agent.log.accepted.at(-1))[0]).toBe("user: say my name is Ann");
});

test("an overflow that is reported as a bare refusal shortens the latest result, and does not withhold it", async () => {
  const agent = limited(1e6, { refuses: (text) => text.length > 40_000 });
  await runnerOf(agent).say("fetch 90000");
  expect([agent.log.fetched, JSON.stringify(agent.log.accepted.at(-1))]).toEqual([
    1,
    expect.stringContaining("1 word"),
  ]);
});

test("a message that a filter answers with an empty reply is left out of later turns", async () => {
  const agent = limited(1e6, { fails: (text) => text.includes("POISON") && { finishReason: "SAFETY" } });
  const runner = runnerOf(agent);
  await runner.say("say my name is Ann");
  await expect(runner.say("say POISON")).rejects.toThrow("SAFETY");
  expect((await runner.say("hello")).text).toBe("Fine.");
  expect(outline(agent.log.accepted.at(-1))[0]).toBe("user: say my name is Ann");
});

test("a summary is kept when the request after it fails for another reason", async () => {
  let isDown = false;
  const agent = limited(4000, { fails: () => isDown && new Error("503") });
  const runner = runnerOf(agent);
  for (let turn = 0; turn < 9; turn++) await runner.say(`say ${words(1500)}`);
  isDown = true;
  await expect(runner.say(`say ${words(3000)}`)).rejects.toThrow("503");
  const paid = agent.log.summarised.length;
  isDown = false;
  await runner.say("hello");
  expect([paid > 0, agent.log.summarised.length]).toEqual([true, paid]);
});

test("a summary in the middle of a turn lists the calls that it stands for", async () => {
  const agent = limited(3000);
  await runnerOf(agent).say("repeat 30");
  const [, summary, ...kept] = outline(agent.log.accepted.at(-1));
  expect(summary).toContain(`made again:]\nfetch, ${30 - kept.length / 2} times: {"bytes":1500}`);
});

test("limits.history keeps the request through a compaction", async () => {
  const agent = limited(3000, { limits: { history: 20 } });
  await runnerOf(agent).say("repeat 30");
  expect(new Set(agent.log.accepted.map((sent) => outline(sent)[0]))).toEqual(new Set(["user: repeat 30"]));
});

test("with contextTokens, a server that would cut a prompt in silence is never sent one", async () => {
  const agent = limited(1e9, { known: 2048 });
  const runner = runnerOf(agent);
  for (let turn = 0; turn < 4; turn++) await runner.say(`say ${words(1000)}`);
  await runner.say(`say ${words(6500)}`);
  await expect(runner.say(`say ${words(100_000)}`)).rejects.toMatchObject({ code: "context_overflow" });
  await runner.say("hello");
  expect(Math.max(...agent.log.accepted.map(tokensOf))).toBeLessThan(2048);
});

test("a reply to a prompt that filled the context is not taken for an answer", async () => {
  const reply = { ...says({ text: "Fine." }), usage: { promptTokenCount: 2048 } };
  await expect(runnerOf(limited(1e9, { known: 2048, fails: () => reply })).say("hello")).rejects.toThrow("has cut it");
});
