import { AdkError, type Llm, modelAgent, providerModel, textOf } from "adk-gen";
import { expect, test } from "vitest";
import { collect, gate, runnerOf, SESSION, tool } from "../support/agents.js";
import { eventsOf, saying, served } from "../support/apis.js";
import { events, json, listening, loopback, raw } from "../support/loopback.js";
import { STRICT_APIS, strictProvider } from "../support/strict-providers.js";

const failing = (status: number, error: object = { message: "Down." }) =>
  json({ error }, status, { "retry-after-ms": "0" });
const agentOn = (model: Llm, options = {}) => runnerOf(modelAgent({ name: "a", model, instruction: "", ...options }));
const chatAt = (baseUrl: string, more = {}) => providerModel({ provider: "openai", name: "first", baseUrl, ...more });

const PAIRS = STRICT_APIS.flatMap((first) => STRICT_APIS.map((second) => [first, second] as const));

test.each(PAIRS)(
  "%s falls back to %s in the middle of a tool loop, and is asked again on the next call",
  async (first, second) => {
    const calls = [{ name: "t" }, { name: "t" }];
    const backup = await strictProvider(second, { reply: () => ({ calls }) });
    const answers = [{ calls }, { status: 500 }, { status: 500 }, { text: "Done." }];
    const main = await strictProvider(first, {
      reply: () => answers.shift(),
      declaration: { retries: 1, fallback: [backup.model] },
    });
    let ran = 0;
    const { text, usage } = await agentOn(main.model, { tools: [tool("t", () => ++ran)] }).say("Go", { stream: true });
    expect([text, ran, usage.modelCalls]).toEqual(["Done.", 4, 3]);
    expect([main.requests.length, backup.requests.length]).toEqual([4, 1]);
    expect([...main.refusals, ...backup.refusals]).toEqual([]);
  },
);

test.each([
  [0, 1],
  [5, 6],
  [undefined, 4],
])("with retries: %s a request is sent %i times", async (retries, times) => {
  const { url, requests } = await listening(failing(503));
  await expect(agentOn(chatAt(url, { retries })).say("Hi")).rejects.toThrow("failed with status 503: Down.");
  expect(requests).toHaveLength(times);
});

test.each([
  ["a lost connection", true, (response) => response.destroy()],
  ["a rate limit", true, failing(429)],
  ["an exhausted quota", true, failing(429, { message: "No credit.", code: "insufficient_quota" })],
  ["a proxy's page", true, raw("<html>Back soon</html>", "text/html")],
  ["a wrong key", false, failing(401)],
  ["an unknown model", false, failing(404, { message: "No such model.", code: "model_not_found" })],
  ["a refused request", false, failing(400)],
])("after %s, whether the fallback is asked is %s", async (_, fallsBack, reply) => {
  const backup = await served("gemini", saying("gemini", "Backup."));
  const runner = agentOn(chatAt((await listening(reply)).url, { retries: 0, fallback: [backup.model] }));
  const text = await runner.say("Hi").then(
    ({ text }) => text,
    () => "failed",
  );
  expect([text, backup.requests.length]).toEqual(fallsBack ? ["Backup.", 1] : ["failed", 0]);
});

test("a reply that breaks off falls back only if nobody has seen it, and its tokens still count", async () => {
  const { url } = await listening(events(eventsOf("anthropic", "Half").body));
  const backup = await served("chat", saying("chat", "Whole."));
  const runner = agentOn(
    providerModel({ provider: "anthropic", name: "m", baseUrl: url, retries: 1, fallback: [backup.model] }),
  );
  await expect(runner.say("Hi", { stream: true })).rejects.toThrow("the stream ended before the reply was complete");
  expect(backup.requests).toEqual([]);
  expect(await runner.say("Hi")).toMatchObject({
    text: "Whole.",
    usage: { inputTokens: 21, outputTokens: 7, modelCalls: 3 },
  });
});

test("text that was held back from a stream does not keep a fallback from answering", async () => {
  const { url } = await listening(events(eventsOf("chat", '{"value":[').body));
  const backup = await served("chat", saying("chat", '{"value":[1]}'));
  const output = { type: "array", items: { type: "integer" } };
  const runner = agentOn(chatAt(url, { retries: 0, fallback: [backup.model] }), { output });
  const seen = await collect(runner.run({ ...SESSION, message: "Hi" }));
  expect(seen.map(({ content }) => textOf(content)).filter(Boolean)).toEqual(["[1]"]);
});

test("a cancelled run asks no fallback", async () => {
  const asked = gate();
  const { url } = await listening(() => asked.open());
  const backup = await served("chat", saying("chat", "Backup."));
  const runner = agentOn(chatAt(url, { fallback: [backup.model] }));
  const stop = new AbortController();
  const run = runner.say("Hi", { signal: stop.signal });
  await asked.opened;
  stop.abort();
  await expect(run).rejects.toThrow("cancelled");
  expect(backup.requests).toEqual([]);
});

test("when all fail, the error names each, and a fallback's own fallback is among them once", async () => {
  const { url, requests } = await loopback(failing(503), failing(401, { message: "Wrong key." }), failing(502));
  const third = chatAt(url, { name: "third", retries: 0 });
  const fallback = [chatAt(url, { name: "second", fallback: [third] }), third];
  await expect(agentOn(chatAt(url, { retries: 0, fallback })).say("Hi")).rejects.toThrow(
    "no model answered: the model openai/first failed with status 503: Down.; " +
      "the model openai/second failed with status 401: Wrong key.; the model openai/third failed with status 502: Down.",
  );
  expect(requests).toHaveLength(3);
});

test.each([
  ["says so", {}],
  ["has context_tokens", { contextTokens: 2000 }],
])("a history that is too long for a fallback that %s is compacted", async (_, declaration) => {
  const backup = await strictProvider("chat", { contextTokens: 2000, declaration, reply: () => ({ text: "Short." }) });
  const { url } = await loopback(saying("chat", "word ".repeat(4000)), ...Array(20).fill(failing(503)));
  const runner = agentOn(chatAt(url, { retries: 0, fallback: [backup.model] }));
  await runner.say("One");
  expect((await runner.say("Two")).text).toBe("Short.");
  expect((await runner.events()).filter(({ actions }) => actions.compaction)).toHaveLength(1);
  expect(backup.refusals.length > 0).toBe(!("contextTokens" in declaration));
});

test("provider_options go only to a fallback on the same API, and a setting that one lacks is refused at once", async () => {
  const [same, other] = [await listening(failing(503)), await served("anthropic", saying("anthropic", "Hi."))];
  const model = chatAt(same.url, { retries: 0, fallback: [chatAt(same.url, { retries: 0 }), other.model] });
  await agentOn(model, { settings: { providerOptions: { user: "u1" } } }).say("Hi");
  expect([...same.requests, ...other.requests].map(({ body }) => body.user)).toEqual(["u1", "u1", undefined]);
  expect(() => agentOn(model, { settings: { temperature: 0 } })).toThrow(
    `"a" cannot fall back to anthropic/m: Anthropic's API has no setting temperature`,
  );
});

test("a model of one's own falls back by the error's code", async () => {
  const backup = await served("chat", saying("chat", "Backup."));
  const generateContent = () => {
    throw new AdkError("model", "closed", { code: "model_unavailable" });
  };
  expect((await agentOn({ name: "own", fallback: [backup.model], generateContent }).say("Hi")).text).toBe("Backup.");
});
