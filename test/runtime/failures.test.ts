import { readFileSync } from "node:fs";
import { join } from "node:path";
import { AdkError, customAgent, InMemoryStore, modelAgent, pythonTool } from "adk-gen";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { calls, collect, never, outline, runnerOf, SESSION, scripted, tool } from "../support/agents.js";
import { scratchDir } from "../support/scratch.js";

const DONE = { text: "Done." };
const said = (text, more = {}) => ({ content: { role: "model", parts: [{ text }] }, ...more });

/** An agent whose model plays one generator for each call. */
function playing(plays, options = {}) {
  const requests = [];
  const model = {
    name: "played",
    async *generateContent(request) {
      yield* plays[requests.push(request) - 1]();
    },
  };
  return Object.assign(modelAgent({ name: "a", model, instruction: "", ...options }), { requests });
}

describe("a slip that the model can mend", () => {
  const SLIPS = {
    "no content": {},
    "blank text": said(" \n"),
    "only a thought": { content: { role: "model", parts: [{ text: "Hmm", thought: true }] } },
    "a malformed call": { finishReason: "MALFORMED_FUNCTION_CALL", finishMessage: "print(x" },
  };

  test.each(Object.entries(SLIPS))("goes back to it: %s", async (_, slip) => {
    const agent = playing([() => [slip], () => [said("Seven.")]]);
    expect((await runnerOf(agent).say("Go")).text).toBe("Seven.");
    expect(outline(agent.requests[1]).at(-1)).toMatch(/^user: (Your reply was empty|No tool ran.*print\(x)/);
  });

  test.each(Object.entries(SLIPS))("fails the run the third time in a row: %s", async (_, slip) => {
    const agent = playing(Array(9).fill(() => [slip]));
    await expect(runnerOf(agent).say("Go")).rejects.toThrow(/"a" gave no (answer|valid call) after 2 corrections/);
    expect(agent.requests).toHaveLength(3);
  });

  test("is forgiven again after a call", async () => {
    const empty = { text: "" };
    const agent = scripted("a", [empty, empty, calls("t"), empty, empty, DONE], { tools: [tool("t", () => 1)] });
    expect((await runnerOf(agent).say("Go")).text).toBe("Done.");
  });

  test("includes arguments too deep to be stored", async () => {
    const args = JSON.parse(`${'{"a":'.repeat(3000)}1${"}".repeat(3000)}`);
    const call = { content: { role: "model", parts: [{ functionCall: { name: "t", args } }] } };
    const runner = runnerOf(playing([() => [call], () => [said("Done.")]], { tools: [tool("t", () => 1)] }));
    await runner.say("Go");
    expect(await runner.results()).toEqual([{ error: expect.stringContaining("nested more than 200 levels") }]);
  });

  test.each([
    ["```json\n[1, 2]\n```", [1, 2]],
    ["Here you are:\r\n```JSON\r\n[1, 2]\r\n```\r\nAnything else?", [1, 2]],
    ['"[1, \\"2\\"]"', [1, 2]],
  ])("costs no round trip when the output has one reading: %j", async (text, output) => {
    const agent = scripted("a", [{ text }], { output: { type: "array", items: { type: "integer" } } });
    expect((await runnerOf(agent).say("Go")).output).toEqual(output);
  });
});

describe("the log", () => {
  const usage = { promptTokenCount: 9, candidatesTokenCount: 4 };

  test("keeps a reply that the cap cut, with its usage and the run's reason, and none of its calls", async () => {
    const parts = [{ text: "The total is" }, { functionCall: { name: "t" } }];
    const cut = { content: { role: "model", parts }, finishReason: "MAX_TOKENS", usage, modelVersion: "m-1" };
    const agent = playing([() => [cut], () => [said("7.")]]);
    const runner = runnerOf(agent);
    await expect(runner.say("Go")).rejects.toThrow("MAX_TOKENS");
    expect((await runner.events()).slice(1)).toMatchObject([
      {
        ...said("The total is"),
        turnComplete: false,
        finishReason: "MAX_TOKENS",
        usageMetadata: usage,
        modelVersion: "m-1",
      },
      { errorCode: "model", errorMessage: "the reply of played is not whole: it stopped for the reason MAX_TOKENS" },
    ]);
    await runner.say("Go on");
    expect(outline(agent.requests[1])).toEqual(["user: Go", "model: The total is", "user: Go on"]);
  });

  function* lost() {
    yield said("The ", { partial: true });
    yield said("total", { partial: true, usage });
    throw new Error("socket hang up");
  }

  test("keeps the text of a lost stream, under the id of its pieces", async () => {
    const runner = runnerOf(playing([lost]));
    const seen = [];
    const reading = async () => {
      for await (const event of runner.run({ ...SESSION, message: "Go" })) seen.push(event.id);
    };
    await expect(reading()).rejects.toThrow("socket hang up");
    const [, reply, failure] = await runner.events();
    expect(reply).toMatchObject({ ...said("The total"), turnComplete: false, interrupted: true, usageMetadata: usage });
    expect(seen).toEqual(Array(3).fill(reply.id));
    expect(failure.errorMessage).toBe("the model played failed: socket hang up");
  });

  test("keeps the text of a stream that is stopped", async () => {
    async function* stalled() {
      yield said("The total", { partial: true });
      await never();
    }
    const runner = runnerOf(playing([stalled]));
    for await (const _ of runner.run({ ...SESSION, message: "Go" })) break;
    expect((await runner.events()).slice(1)).toMatchObject([
      { ...said("The total"), interrupted: true },
      { errorCode: "cancelled", errorMessage: "the run was cancelled: its reader left" },
    ]);
  });

  test("keeps the text that a custom agent has streamed since its last whole event", async () => {
    function* run() {
      yield said("One", { partial: true });
      yield said("One.");
      yield* lost();
    }
    const runner = runnerOf(customAgent({ name: "a", run }));
    await expect(runner.say("Go")).rejects.toThrow("socket hang up");
    expect((await runner.events()).slice(1)).toMatchObject([
      said("One."),
      { ...said("The total"), turnComplete: false, interrupted: true },
      { errorCode: "agent" },
    ]);
  });

  test("keeps only the usage of a lost reply that an after_model hook has not seen", async () => {
    const runner = runnerOf(playing([lost], { hooks: { afterModel: [() => undefined] } }));
    await expect(collect(runner.run({ ...SESSION, message: "Go" }))).rejects.toThrow("hang up");
    expect((await runner.events())[1]).toMatchObject({ content: { parts: [] }, usageMetadata: usage });
  });

  test("says that a call had run when its after_tool hook fails, and how each call failed", async () => {
    const afterTool = [
      () => {
        throw new Error("audit is down");
      },
    ];
    const tools = [tool("pay", () => 1), tool("slow", never, { timeoutMs: 1 })];
    const runner = runnerOf(scripted("a", [calls("pay", "slow", "none"), DONE], { tools, hooks: { afterTool } }));
    await runner.say("Go");
    expect((await runner.results())[0].error).toBe(
      'an after_tool hook of "a" failed: audit is down; the call itself had already run',
    );
    expect(Object.values((await runner.events())[2].actions.failedCalls)).toEqual(["threw", "unfinished", "not_run"]);
  });

  test("does not say that an agent tool did not run, when it had made a call before it paused or failed", async () => {
    const tools = [tool("book", () => 1), tool("pay", () => 1, { approval: "always" })];
    const ask = (call) => ({ call, args: { request: "Go" } });
    const paused = scripted("paused", [calls("book"), calls("pay")], { tools });
    const middle = scripted("middle", [ask("paused")], { tools: [paused] });
    const failed = scripted("failed", [calls("book")], { tools });
    const runner = runnerOf(scripted("a", [ask("failed"), ask("middle"), DONE], { tools: [failed, middle] }));
    await runner.say("Go");
    await runner.say("Never mind");
    expect((await runner.results()).flatMap(({ error }) => error ?? [])).toEqual([
      'the script ran out of replies for "failed": it has 1; its own calls may have taken effect',
      expect.stringContaining("it may have taken effect"),
      expect.stringContaining("it may have taken effect"),
      "the user denied this call, and it did not run",
    ]);
  });

  test("keeps a turn that memory cannot take", async () => {
    const store = new InMemoryStore();
    vi.spyOn(store.memory, "add").mockRejectedValue(new Error("disk full"));
    const warn = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
    onTestFinished(() => warn.mockRestore());
    expect(await runnerOf(scripted("a", [DONE]), store).say("Go")).toMatchObject({ status: "done", text: "Done." });
    expect(warn).toHaveBeenCalledWith(expect.stringContaining("disk full"));
  });
});

describe("what a model is told of a tool's error", () => {
  async function toldOf(execute, others = []) {
    const runner = runnerOf(scripted("a", [calls("t"), DONE], { tools: [tool("t", execute), ...others] }));
    await runner.say("Go");
    return (await runner.results())[0].error;
  }
  const throwing = (thrown) => () => Promise.reject(thrown);

  test("holds no password from fetch's own error, and no folder from a file's", async () => {
    expect(await toldOf(() => fetch("http://admin:hunter2@127.0.0.1/orders"))).toMatch(
      /: http:\/\/\[secret\]@127\.0\.0\.1\/orders$/,
    );
    const missing = join(scratchDir(), "Bob's files", "rates 2024.csv");
    expect(await toldOf(() => readFileSync(missing))).toBe(
      "ENOENT: no such file or directory, open '…/rates 2024.csv'",
    );
  });

  test("holds no granted value, and none from a variable that is named as a secret", async () => {
    vi.stubEnv("SHOP_API_KEY", "k-123 456/7");
    onTestFinished(() => void vi.unstubAllEnvs());
    const python = pythonTool({ name: "python", env: { DSN: "granted-value" } });
    expect(await toldOf(throwing(new Error("k-123 456/7, k-123+456%2F7 and granted-value")), [python])).toBe(
      "[secret], [secret] and [secret]",
    );
  });

  test.each([
    [{ message: "no stock" }, "no stock"],
    [{ code: 7 }, '{"code":7}'],
    [{ message: { en: "no stock" } }, '{"en":"no stock"}'],
    [new AggregateError([new Error("refused")]), "refused"],
    [null, "null"],
    [new Error("postgres://app:p/a@ss@db:5432/shop is down"), "postgres://[secret]@db:5432/shop is down"],
    [
      new Error("GET https://api.test/v1?page=2&api_key=abc failed"),
      "GET https://api.test/v1?page=2&api_key=[secret] failed",
    ],
    [new Error("no route /v1/orders/7 at http://shop:8080/a@b"), "no route /v1/orders/7 at http://shop:8080/a@b"],
    [new Error(String.raw`cannot read C:\Users\ann\rates.csv`), "cannot read …/rates.csv"],
    [new Error(`failed at ${import.meta.url}`), "failed at …/failures.test.ts"],
    [new AdkError("tool", `write to ${import.meta.dirname}`), `write to ${import.meta.dirname}`],
  ])("reads well: %#", async (thrown, told) => {
    expect(await toldOf(throwing(thrown))).toBe(told);
  });
});
