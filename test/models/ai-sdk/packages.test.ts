import { inspect } from "node:util";
import { aiSdkModel, content, fileData, inlineData, modelAgent, textOf } from "adk-gen";
import { describe, expect, test } from "vitest";
import { collect, gate, runnerOf, SESSION, tool } from "../../support/agents.js";
import { KEY } from "../../support/ai-sdk/api.js";
import { PACKAGE_NAMES, PACKAGES, packagedModel } from "../../support/ai-sdk/providers.js";
import { foreignHistory, PDF, PNG } from "../../support/histories.js";
import { generate, listening, raw } from "../../support/loopback.js";
import { STRICT_APIS, strictProvider } from "../../support/strict-providers.js";

const agentOn = (model, options = {}) => runnerOf(modelAgent({ name: "a", model, instruction: "Help.", ...options }));
const echo = tool("echo", (args) => args);
const plot = { name: "plot", description: "Plots.", parameters: { type: "object" } } as const;
const sent = ({ body }) => JSON.stringify(body);
const file = (mimeType, data) => ({ inlineData: { mimeType, data } });
const TOTAL = { type: "object", properties: { total: { type: "integer" } }, required: ["total"] } as const;

describe.each(PACKAGE_NAMES)("%s", (name) => {
  const api = PACKAGES[name];

  test.each([false, true])(
    "runs parallel calls, replays its reasoning and counts tokens (stream: %s)",
    async (stream) => {
      const calls = [1, 2].map((n) => ({ name: "echo", args: `{"n":${n}}` }));
      const { model, requests, refusals } = await packagedModel(
        name,
        { thought: "Two.", calls },
        { text: "All done." },
      );
      const runner = agentOn(aiSdkModel(model, { price: { input: 1e6, cachedInput: 0, output: 2e6 } }), {
        tools: [echo],
      });
      const { text, usage } = await runner.say("Go", { stream });
      expect([text, await runner.results(), refusals]).toEqual(["All done.", [{ n: 1 }, { n: 2 }], []]);
      expect(usage).toEqual({ inputTokens: 200, cachedInputTokens: 120, outputTokens: 14, modelCalls: 2, cost: 108 });
      expect(requests.map(api.isStream)).toEqual([stream, stream]);
      expect(sent(requests[1])).toMatch(/Help\./);
      expect(sent(requests[1])).toMatch(/Two\..*c10000000.*c10000001.*c10000000.*c10000001/);
    },
  );

  test("streams reasoning and text as they come", async () => {
    const { model } = await packagedModel(name, { thought: "Hm.", text: "One two" });
    const events = await collect(agentOn(model).run({ ...SESSION, message: "Go", stream: true }));
    expect(events.filter(({ partial }) => partial).flatMap((event) => event.content.parts)).toEqual([
      { text: "Hm.", thought: true },
      { text: "One" },
      { text: " two" },
    ]);
    expect(textOf(events.at(-1).content)).toBe("One two");
  });

  test("arguments that are no JSON get an error, and a decorated name is read as the tool's", async () => {
    const calls = [
      { name: "echo", args: '{"n": 1' },
      { name: "functions.echo", args: '{"n":2}' },
    ];
    const { model, refusals } = await packagedModel(name, { calls }, { text: "Sorry." });
    const runner = agentOn(model, { tools: [echo] });
    await runner.say("Go", { stream: true });
    expect([await runner.results(), refusals]).toEqual([[{ error: expect.stringContaining("JSON") }, { n: 2 }], []]);
  });

  test.each([[[plot]], [[]]])("takes another provider's history, without its secrets (tools: %j)", async (tools) => {
    const { model, requests, refusals } = await packagedModel(name, { text: "Fine." });
    const odd = { id: "adk-3", name: "no such/tool", args: { half: "\ud83d" } };
    const contents = [
      ...foreignHistory,
      content("user", "More \ud83d"),
      content("model", { functionCall: odd }, file("image/png", PNG)),
      content("tool", { functionResponse: { id: odd.id, name: odd.name, response: { error: "unknown" } } }),
    ];
    const { whole } = await generate(aiSdkModel(model), { contents, tools });
    expect([textOf(whole.content), refusals]).toEqual(["Fine.", []]);
    for (const kept of [PDF, PNG, "drawn", "denied", "plot"]) expect(sent(requests[0])).toContain(kept);
    expect(sent(requests[0])).not.toMatch(/sealed|Hmm|call_1/);
  });

  test.each(STRICT_APIS)("hands a tool loop to %s when it is unavailable, and takes it back", async (other) => {
    const calls = [{ name: "echo" }];
    const backup = await strictProvider(other, { reply: () => ({ calls }) });
    const main = await packagedModel(name, { thought: "Private.", calls }, api.error(503, "Down."), { text: "Done." });
    const model = aiSdkModel(main.model, { retries: 0, fallback: [backup.model] });
    expect((await agentOn(model, { tools: [echo] }).say("Go")).text).toBe("Done.");
    expect([...main.refusals, ...backup.refusals]).toEqual([]);
    expect(backup.requests.map(sent)).toEqual([expect.not.stringContaining("Private.")]);
  });

  test("is a fallback as it is", async () => {
    const { model } = await packagedModel(name, { text: "Here." });
    const main = await strictProvider("chat", {
      reply: () => ({ status: 500 }),
      declaration: { retries: 0, fallback: [model] },
    });
    const settings = { providerOptions: { store: true } };
    expect((await agentOn(main.model, { settings }).say("Go")).text).toBe("Here.");
  });

  test("is shown a file that a tool attaches, under a parameter name that it takes", async () => {
    const calls = [{ name: "draw", args: '{"top":3}' }];
    const { model, requests, refusals } = await packagedModel(name, { calls }, { text: "Nice." });
    const parameters = { type: "object", properties: { $top: { type: "integer" } } };
    const draw = tool("draw", (args, ctx) => ctx.attach(file("image/png", PNG)) ?? args, { parameters });
    const runner = agentOn(model, { tools: [draw] });
    await runner.say("Go");
    expect([await runner.results(), refusals]).toEqual([[{ $top: 3 }], []]);
    expect(sent(requests[1])).toContain(PNG);
  });

  test("a type that it does not take is an error when sent, and then a note beside the files that it takes", async () => {
    const { model, requests } = await packagedModel(name, { text: "Fine." });
    const runner = agentOn(model);
    const message = content("user", file("image/png", PNG), inlineData("audio/ogg", Buffer.from("OggS")));
    await expect(runner.say(message)).rejects.toMatchObject({
      code: "unsupported_media",
      message: expect.stringContaining("does not take audio/ogg data"),
    });
    await runner.say(content("user", file("application/pdf", PDF)));
    expect(requests).toHaveLength(1);
    for (const kept of [PNG, PDF, "A file (audio/ogg) is left out"]) expect(sent(requests[0])).toContain(kept);
  });

  test("is sent an address that it reads, and no other is sent or fetched", async () => {
    const files = await listening(raw("%PDF", "application/pdf"));
    const { model, requests } = await packagedModel(name, { text: "Fine." });
    await expect(agentOn(model).say(content("user", fileData("application/pdf", files.url)))).rejects.toMatchObject({
      code: "unsupported_media",
    });
    const [type, uri] = name === "bedrock" ? ["image/png", "s3://b/a.png"] : ["application/pdf", "https://a.invalid/a"];
    await agentOn(model).say(content("user", fileData(type, uri)));
    expect([files.requests, requests.map(sent)]).toEqual([[], [expect.stringContaining(uri)]]);
  });

  test("gives an output by its own schema support, and through a tool beside other tools", async () => {
    const alone = await packagedModel(name, { text: '{"total":1}' });
    expect((await agentOn(alone.model, { output: TOTAL }).say("Go")).output).toEqual({ total: 1 });
    expect(sent(alone.requests[0])).toContain("json_schema");
    const answer = { name: "final_answer", args: '{"value":[2]}' };
    const beside = await packagedModel(name, { calls: [{ name: "echo" }] }, { calls: [answer] });
    const runner = agentOn(beside.model, { output: { type: "array", items: { type: "integer" } }, tools: [echo] });
    expect((await runner.say("Go", { stream: true })).output).toEqual([2]);
    expect(sent(beside.requests[0])).not.toContain("json_schema");
  });

  test("a refused schema is asked for through a tool", async () => {
    const answer = { calls: [{ name: "final_answer", args: '{"total":3}' }] };
    const { model } = await packagedModel(name, api.error(400, "Invalid schema for response_format"), answer);
    expect((await agentOn(model, { output: TOTAL }).say("Go")).output).toEqual({ total: 3 });
  });

  test("is sent the settings", async () => {
    const { model, requests } = await packagedModel(name, { text: "Hi." });
    await agentOn(model, { settings: { temperature: 0.25, topP: 0.75, maxOutputTokens: 321 } }).say("Go");
    const { inferenceConfig, ...body } = requests[0].body;
    expect(inferenceConfig ?? body).toMatchObject(
      inferenceConfig ? { temperature: 0.25, topP: 0.75, maxTokens: 321 } : { top_p: 0.75, max_tokens: 321 },
    );
  });

  test("a reply that reaches its cap fails the run, and none of its calls runs", async () => {
    const { model } = await packagedModel(name, { text: "So", calls: [{ name: "echo" }], reason: api.capReason });
    const runner = agentOn(model, { tools: [echo] });
    await expect(runner.say("Go")).rejects.toThrow(`MAX_TOKENS (${api.capReason})`);
    expect(await runner.results()).toEqual([]);
  });

  test.each([
    [429, "Slow down.", undefined, 2],
    [503, "Down.", undefined, 2],
    [400, api.overflow, "context_overflow", 1],
    [400, "The content is not acceptable.", "request_refused", 1],
    [name === "bedrock" ? 403 : 401, "Who are you?", undefined, 1],
  ])("status %i (%s) has the code %s after %i attempts", async (status, words, code, attempts) => {
    const { model, requests } = await packagedModel(name, api.error(status, words), api.error(status, words));
    const error = await generate(aiSdkModel(model, { retries: 1 })).catch((thrown) => thrown);
    expect([error.code, requests.length]).toEqual([code, attempts]);
    expect(error.message).toContain(`failed with status ${status}: ${words}`);
  });

  test.each([false, true])("a proxy's page is not asked for again (stream: %s)", async (stream) => {
    const page = (response) =>
      response.writeHead(200, { "content-type": "text/html" }).end("<html>Sign in to go on</html>");
    const { model, requests } = await packagedModel(name, page);
    const shown = stream ? "a body of the type text/html" : "<html>Sign in";
    await expect(agentOn(model).say("Go", { stream })).rejects.toThrow(`what is not a model's reply: ${shown}`);
    expect(requests).toHaveLength(1);
  });

  test("a history that it finds too large is compacted", async () => {
    const answers = [{ calls: [{ name: "read" }] }, api.error(400, api.overflow), { text: "Done." }];
    const { model, requests } = await packagedModel(name, ...answers);
    const runner = agentOn(model, { tools: [tool("read", () => "word ".repeat(15_000))] });
    expect((await runner.say("Go")).text).toBe("Done.");
    expect(sent(requests[2]).length).toBeLessThan(sent(requests[1]).length);
  });

  test.each([
    ["a rejected key", api.error(name === "bedrock" ? 403 : 401, `The token ${KEY} is invalid.`)],
    ["a fault", api.error(503, "Down.")],
    ["a proxy's page", raw("<html>Back soon</html>", "text/html")],
    ["a lost connection", (response) => response.destroy()],
  ])("after %s, neither the error nor the log holds the request or its key", async (_, failure) => {
    const { model } = await packagedModel(name, failure);
    const runner = agentOn(aiSdkModel(model, { retries: 0 }), { instruction: "Classified." });
    const error = await runner.say("Go").catch((thrown) => thrown);
    expect(error).toMatchObject({ name: "AdkError", kind: "model" });
    const told = inspect([error, await runner.events()], { depth: null, showHidden: true });
    expect(told).not.toMatch(new RegExp(`${KEY}|Classified|requestBodyValues|responseHeaders`));
  });

  test.each([
    ["cut", "the stream ended before the reply was complete"],
    ["lost", "terminated"],
    ["fault", "The model broke down."],
    ["stall", "the server sent nothing for 0.5 s"],
  ] as const)("a stream that is %s is tried again only if nobody has seen it", async (ending, reason) => {
    const { model, requests } = await packagedModel(name, { ending }, { text: "Half", ending });
    const runner = agentOn(aiSdkModel(model, ending === "stall" ? { timeoutMs: 500 } : {}));
    await expect(runner.say("Go", { stream: true })).rejects.toThrow(reason);
    expect(requests).toHaveLength(2);
    expect((await runner.events()).find((event) => event.interrupted).content.parts).toEqual([{ text: "Half" }]);
  });

  test.each([false, true])("an abort closes the connection (stream: %s)", async (stream) => {
    const [controller, closed] = [new AbortController(), gate()];
    const { model } = await packagedModel(name, (response) => {
      response.on("close", closed.open).flushHeaders();
      setTimeout(() => controller.abort(new Error("Stopped.")), 20);
    });
    await expect(generate(aiSdkModel(model), {}, stream, controller.signal)).rejects.toThrow("Stopped.");
    await closed.opened;
  });
});
