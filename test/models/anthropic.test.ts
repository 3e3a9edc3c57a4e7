import { trace } from "@opentelemetry/api";
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-base";
import { providerModel } from "adk-gen";
import { afterEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { answered, foreignHistory, PDF, PNG } from "../support/histories.js";
import { events, generate, json, loopback, type Reply } from "../support/loopback.js";

afterEach(() => void vi.unstubAllEnvs());

const message = (content: object[], stop_reason = "end_turn") => json({ content, stop_reason });
const text = (words: string) => ({ type: "text", text: words });
const hello = message([text("Hello")]);
const tool = { name: "plot", description: "Plots.", parameters: { type: "object", properties: {} } } as const;
const closed = (properties) => ({ type: "object" as const, properties, additionalProperties: false });
const block = (index: number, content_block: object, ...deltas: object[]) => [
  { type: "content_block_start", index, content_block },
  ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
];
const hel = block(0, text(""), { type: "text_delta", text: "Hel" });
const call = (id: string, input = {}) => ({ type: "tool_use", id, name: "plot", input });
const fragment = (partial_json: string) => ({ type: "input_json_delta", partial_json });
const ending = (stop_reason: string, usage = {}) => [
  { type: "message_delta", delta: { stop_reason }, usage },
  { type: "message_stop" },
];

async function served(...replies: Reply[]) {
  const { url, requests } = await loopback(...replies);
  const env = { ANTHROPIC_API_KEY: "usual-key", ANTHROPIC_BASE_URL: url };
  return { model: providerModel("anthropic/claude", { env }), requests, env };
}

describe("an Anthropic request", () => {
  it("carries the settings, and refuses those that the API lacks", async () => {
    const { model, requests } = await served(hello);
    const config = { stop: ["."], reasoningEffort: "low", providerOptions: { thinking: { type: "adaptive" } } };
    await generate(model, { systemInstruction: "Be brief.", config });
    expect(requests[0].headers.authorization).toBe("Bearer usual-key");
    expect(requests[0].body).toEqual({
      model: "claude",
      max_tokens: 32_000,
      system: [{ ...text("Be brief."), cache_control: { type: "ephemeral" } }],
      cache_control: { type: "ephemeral" },
      messages: [{ role: "user", content: [text("Hi")] }],
      stop_sequences: ["."],
      output_config: { effort: "low" },
      thinking: { type: "adaptive" },
      stream: true,
    });
    await expect(generate(model, { config: { topP: 1, seed: 1 } })).rejects.toThrow("no setting top_p or seed");
  });

  it("takes another provider's history, without its ids or reasoning", async () => {
    const { model, requests } = await served(hello);
    await generate(model, { contents: foreignHistory });
    const source = (media_type, data) => ({ type: "base64", media_type, data });
    expect(requests[0].body.messages).toEqual([
      { role: "user", content: [text("Continue.")] },
      { role: "assistant", content: [text("Welcome")] },
      { role: "user", content: [text("Look"), { type: "document", source: source("application/pdf", PDF) }] },
      { role: "assistant", content: [call("adk-1", { n: 1 }), call("adk-2", { n: 2 })] },
      {
        role: "user",
        content: [
          { type: "tool_result", tool_use_id: "adk-1", content: '{"error":"denied"}', is_error: true },
          { type: "tool_result", tool_use_id: "adk-2", content: '{"result":"drawn"}', is_error: false },
          { type: "image", source: source("image/png", PNG) },
        ],
      },
      { role: "assistant", content: [text("Done")] },
      { role: "user", content: [text("Continue.")] },
    ]);
  });

  it.each([
    [null, undefined, "Help."],
    [
      { ttl: "1h" },
      { type: "ephemeral", ttl: "1h" },
      [{ ...text("Help."), cache_control: { type: "ephemeral", ttl: "1h" } }],
    ],
  ])("takes %j as its caching", async (cache_control, sent, system) => {
    const { model, requests } = await served(hello);
    await generate(model, { systemInstruction: "Help.", config: { providerOptions: { cache_control } } });
    expect([requests[0].body.cache_control, requests[0].body.system]).toEqual([sent, system]);
  });

  it("continues a paused turn, and gives it as one reply", async () => {
    const search = { type: "server_tool_use", id: "srv_1", name: "web_search", input: { query: "tea" } };
    const found = { type: "web_search_tool_result", tool_use_id: "srv_1", content: [] };
    const start = { type: "message_start", message: { usage: { input_tokens: 10 }, container: { id: "box" } } };
    const { model, requests } = await served(
      events([
        start,
        ...hel,
        ...block(1, { ...search, input: {} }, fragment('{"query":"tea"}')),
        ...ending("pause_turn", { output_tokens: 1 }),
      ]),
      json({ content: [found, text("lo")], stop_reason: "end_turn", usage: { input_tokens: 20, output_tokens: 2 } }),
      hello,
    );
    const { whole } = await generate(model);
    expect(requests[1].body).toMatchObject({
      container: "box",
      messages: [{}, { role: "assistant", content: [text("Hel"), search] }],
    });
    expect(whole).toMatchObject({ finishReason: "STOP", usage: { promptTokenCount: 30, totalTokenCount: 33 } });
    await generate(model, { contents: answered("Hi", whole, []) });
    expect(requests[2].body.messages[1].content).toEqual([text("Hel"), search, found, text("lo")]);
  });

  it("gives up a turn that is paused without end", async () => {
    const { model, requests } = await served(...Array(20).fill(message([text("More")], "pause_turn")));
    expect((await generate(model)).whole).toMatchObject({ finishReason: "OTHER", finishMessage: "pause_turn" });
    expect(requests).toHaveLength(9);
  });

  it("describes a union at the root of a tool's schema", async () => {
    const { model, requests } = await served(hello);
    await generate(model, { tools: [{ ...tool, parameters: { anyOf: [{ required: ["a"] }] } }] });
    expect(requests[0].body.tools[0].input_schema).toEqual({
      type: "object",
      description: '(anyOf: [{"required":["a"]}])',
    });
  });

  it.each(
    [
      ["image/png", `${atob(PNG)}\0\0\0\rIHDR\0\0\x05\xa0\0\0\x21\x7a`, "8000 pixels"],
      ["image/jpeg", "\xff\xd8\xff\xe0\0\x02\xff\xc0\0\x11\x08\x21\x7a\x05\xa0", "8000 pixels"],
      ["image/png", atob(PNG).padEnd(8 * 2 ** 20), "10 MiB"],
    ].map(([type, bytes, limit]) => [type, limit, btoa(bytes)]),
  )("refuses %s of more than %s", async (mimeType, limit, data) => {
    const { model } = await served();
    const contents = [{ role: "user" as const, parts: [{ inlineData: { mimeType, data } }] }];
    await expect(generate(model, { contents })).rejects.toThrow(`${mimeType} data of more than ${limit}`);
  });

  it("makes no span of the SDK's own", async () => {
    const exporter = new InMemorySpanExporter();
    trace.setGlobalTracerProvider(new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }));
    onTestFinished(() => trace.disable());
    await generate((await served(events([...hel, ...ending("end_turn")]))).model);
    expect(exporter.getFinishedSpans().map(({ name }) => name)).toEqual([]);
  });

  it("refuses audio", async () => {
    const { model } = await served();
    const parts = [{ inlineData: { mimeType: "audio/wav", data: "eA==" } }];
    await expect(generate(model, { contents: [{ role: "user", parts }] })).rejects.toThrow("not take audio/wav");
  });

  it("returns thinking only while all that preceded it is unchanged", async () => {
    const thinking = [
      { type: "thinking", thinking: "", signature: "signed" },
      { type: "redacted_thinking", data: "sealed" },
    ];
    const stream = [
      ...block(0, { ...thinking[0], signature: "" }, { type: "signature_delta", signature: "signed" }),
      ...block(1, thinking[1]),
      ...block(2, call("toolu_1"), fragment('{"n"'), fragment(":1}")),
      ...block(3, call("toolu_2"), fragment("")),
      ...ending("tool_use"),
    ];
    const { model, requests } = await served(events(stream), hello, hello, hello, hello);
    const { whole } = await generate(model, { tools: [tool] }, true);
    const contents = answered("Hi", whole, [{}, {}]);
    for (const change of [
      {},
      { systemInstruction: "New" },
      { tools: [] },
      { contents: answered("Ho", whole, [{}, {}]) },
    ])
      await generate(model, { contents, tools: [tool], ...change });
    const calls = [call("toolu_1", { n: 1 }), call("toolu_2")];
    const replayed = requests.slice(1).map(({ body }) => body.messages[1].content);
    expect(replayed).toEqual([[...thinking, ...calls], calls, calls, calls]);
  });

  it("asks for an output schema beside tools, describing what the API refuses", async () => {
    const { model, requests } = await served(hello);
    const responseSchema = closed({ n: { type: "integer", minimum: 1 } });
    await generate(model, { tools: [tool], config: { responseSchema } });
    expect(requests[0].body.tools).toHaveLength(1);
    expect(requests[0].body.output_config.format).toEqual({
      type: "json_schema",
      schema: closed({ n: { type: "integer", description: "{minimum: 1}" } }),
    });
  });

  it.each([
    ["recursion", { $ref: "#/$defs/Node", $defs: { Node: closed({ next: { $ref: "#/$defs/Node" } }) } }],
    ["a map", closed({ counts: { type: "object", additionalProperties: { type: "number" } } })],
    ["any value", closed({ value: {} })],
    [
      "many optional fields",
      closed(Object.fromEntries([..."abcdefghijklmnopqrstuvwxy"].map((k) => [k, { type: "string" }]))),
    ],
  ])("asks for a schema with %s through a tool that is not forced", async (_, responseSchema) => {
    const { model, requests } = await served(message([{ ...call("toolu_1"), name: "final_answer" }], "tool_use"));
    const { whole } = await generate(model, { config: { responseSchema } });
    const { tools, tool_choice, output_config } = requests[0].body;
    expect([tools[0].name, tool_choice, output_config]).toEqual(["final_answer", undefined, undefined]);
    expect(whole.content.parts).toEqual([{ text: "{}" }]);
  });

  it("counts cached input as prompt, and thinking apart from the answer", async () => {
    const usage = { input_tokens: 1, cache_read_input_tokens: 20, cache_creation_input_tokens: 300, output_tokens: 1 };
    const last = { input_tokens: null, output_tokens: 9, output_tokens_details: { thinking_tokens: 4 } };
    const start = { type: "message_start", message: { content: [], usage } };
    const { model } = await served(events([start, ...hel, ...ending("end_turn", last)]));
    const { whole, pieces } = await generate(model, {}, true);
    expect(pieces).toEqual([{ text: "Hel" }]);
    expect(whole.usage).toEqual({
      promptTokenCount: 321,
      cachedContentTokenCount: 20,
      cacheCreationTokenCount: 300,
      candidatesTokenCount: 5,
      thoughtsTokenCount: 4,
      totalTokenCount: 330,
    });
  });
});

describe("Anthropic's credentials", () => {
  it.each([
    [undefined, undefined],
    ["OWN_KEY", "Bearer own-key"],
  ])("are not sent to a declared address, with api_key_env %s", async (apiKeyEnv, sent) => {
    const { url, requests } = await loopback(hello);
    vi.stubEnv("ANTHROPIC_API_KEY", "usual-key").stubEnv("ANTHROPIC_AUTH_TOKEN", "usual-token");
    vi.stubEnv(
      "ANTHROPIC_CUSTOM_HEADERS",
      "X-Gateway: usual-header\nx-api-key: usual-too\nauthorization: usual-also",
    ).stubEnv("OWN_KEY", "own-key");
    await generate(providerModel({ provider: "anthropic", name: "claude", baseUrl: url, apiKeyEnv }));
    expect(requests[0].headers.authorization).toBe(sent);
    expect(JSON.stringify(requests[0].headers)).not.toContain("usual");
  });

  it("may be a token, and are named when missing", async () => {
    const { env, requests } = await served(hello);
    const withToken = (ANTHROPIC_AUTH_TOKEN) =>
      generate(providerModel("anthropic/claude", { env: { ...env, ANTHROPIC_API_KEY: "", ANTHROPIC_AUTH_TOKEN } }));
    await expect(withToken("")).rejects.toThrow("set ANTHROPIC_API_KEY or ANTHROPIC_AUTH_TOKEN");
    await withToken("token");
    expect(requests.map(({ headers }) => [headers.authorization, headers["x-api-key"]])).toEqual([
      ["Bearer token", undefined],
    ]);
  });
});

describe("an Anthropic failure", () => {
  const overloaded = { type: "error", error: { type: "overloaded_error", message: "Overloaded" } };

  it.each([
    ["max_tokens", "MAX_TOKENS"],
    ["model_context_window_exceeded", "MAX_TOKENS"],
    ["refusal", "SAFETY"],
    ["not_yet_invented", "OTHER"],
    ["schema_enforcement_failed", "MALFORMED_FUNCTION_CALL"],
  ])("is no finished answer: %s", async (finishMessage, finishReason) => {
    const { model } = await served(events([...block(0, call("toolu_1"), fragment('{"n"')), ...ending(finishMessage)]));
    expect((await generate(model, {}, true)).whole).toMatchObject({ finishReason, finishMessage });
  });

  it("is retried when the server is overloaded, and not at a spend limit", async () => {
    const error = { message: "Limit of usual-key", details: { error_code: "enforced_spend_limit_reached" } };
    const now = { "retry-after": "0" };
    const { model, requests } = await served(
      json(overloaded, 529, now),
      events([overloaded]),
      json({ error }, 429, now),
    );
    await expect(generate(model, {}, true)).rejects.toThrow(/status 429: Limit of \[key\]$/);
    expect(requests).toHaveLength(3);
  });

  it.each([
    [[], "the stream ended before"],
    [[overloaded], "failed: Overloaded"],
  ])("is not retried after output: %j", async (last, words) => {
    const { model, requests } = await served(events([...hel, ...last]));
    await expect(generate(model, {}, true)).rejects.toThrow(words);
    expect(requests).toHaveLength(1);
  });

  it("ends a stalled stream", async () => {
    const { env } = await served(events(hel, "stalls"));
    const model = providerModel({ provider: "anthropic", name: "claude", timeoutMs: 1000 }, { env });
    await expect(generate(model, {}, true)).rejects.toThrow("sent nothing for 1 s");
  });

  it("reports an abort as the abort", async () => {
    const controller = new AbortController();
    const { model } = await served(() => controller.abort(new Error("stopped")));
    await expect(generate(model, {}, true, controller.signal)).rejects.toThrow(/^stopped$/);
  });
});
