import { once } from "node:events";
import { providerModel } from "adk-gen";
import { afterEach, describe, expect, it, vi } from "vitest";
import { readEnvironment } from "../../runtime/models/environment.js";
import { clientOptions } from "../../runtime/models/gemini/adapter.js";
import { geminiSchema, responseSchema } from "../../runtime/models/gemini/schemas.js";
import { answered, foreignHistory, PNG } from "../support/histories.js";
import { events, generate, json, loopback, type Reply } from "../support/loopback.js";

afterEach(() => void vi.unstubAllEnvs());

const chunk = (parts: object[], finishReason?: string) => ({ candidates: [{ content: { parts }, finishReason }] });
const hello = json(chunk([{ text: "Hello" }], "STOP"));
const tool = { name: "plot", description: "Plots.", parameters: { type: "object", properties: {} } } as const;
const city = { type: "object", properties: { city: { type: "string" } }, required: ["city"] } as const;

async function served(...replies: Reply[]) {
  const { url, requests } = await loopback(...replies);
  const env = { GOOGLE_API_KEY: "usual-key", GOOGLE_GEMINI_BASE_URL: url, GOOGLE_GENAI_USE_ENTERPRISE: "false" };
  return { model: providerModel("gemini/flash", { env }), requests, url, env };
}

describe("a Gemini request", () => {
  it("carries the settings, with provider options laid over its body", async () => {
    const { model, requests } = await served(hello);
    const providerOptions = { generationConfig: { thinkingConfig: { includeThoughts: true } } };
    const config = { temperature: 0, topP: 0.5, maxOutputTokens: 9, stop: ["."], seed: 1, reasoningEffort: "low" };
    await generate(model, { systemInstruction: "Be brief.", config: { ...config, providerOptions } });
    const [{ url, headers, body }] = requests;
    expect([url, headers["x-goog-api-key"]]).toEqual([
      "/v1beta/models/flash:streamGenerateContent?alt=sse",
      "usual-key",
    ]);
    expect(body.systemInstruction.parts).toEqual([{ text: "Be brief." }]);
    expect(body.generationConfig).toEqual({
      ...{ temperature: 0, topP: 0.5, maxOutputTokens: 9, stopSequences: ["."], seed: 1 },
      thinkingConfig: { thinkingLevel: "LOW", includeThoughts: true },
    });
  });

  it("takes another provider's history, without its ids or reasoning", async () => {
    const { model, requests } = await served(hello);
    await generate(model, { contents: foreignHistory });
    const result = (response) => ({ functionResponse: { name: "plot", response } });
    expect(requests[0].body.contents).toEqual([
      { role: "user", parts: [{ text: "Continue." }] },
      { role: "model", parts: [{ text: "Welcome" }] },
      { role: "user", parts: foreignHistory[1].parts },
      {
        role: "model",
        parts: [
          {
            functionCall: { name: "plot", args: { n: 1 } },
            thoughtSignature: btoa("skip_thought_signature_validator"),
          },
          { functionCall: { name: "plot", args: { n: 2 } } },
        ],
      },
      { role: "user", parts: [result({ error: "denied" }), result({ output: { result: "drawn" } })] },
      { role: "user", parts: [{ inlineData: { mimeType: "image/png", data: PNG } }] },
      { role: "model", parts: [{ text: "Done" }] },
      { role: "user", parts: [{ text: "Continue." }] },
    ]);
  });

  it("returns a streamed reply's signatures and ids where they stood", async () => {
    const rest = [
      { functionCall: { id: "g1", name: "plot", args: {} }, thoughtSignature: "b25l" },
      { functionCall: { name: "plot", args: {} } },
      { text: "", thoughtSignature: "dHdv" },
    ];
    const start = chunk([{ text: "Hm", thought: true }, { text: "One " }]);
    const { model, requests } = await served(events([start, chunk([{ text: "moment" }]), chunk(rest, "STOP")]), hello);
    const { whole, pieces } = await generate(model, {}, true);
    expect(pieces).toEqual([{ text: "Hm", thought: true }, { text: "One " }, { text: "moment" }]);
    await generate(model, { contents: answered("Hi", whole, [{}, {}]) });
    const [, reply, results] = requests[1].body.contents;
    expect(reply.parts).toEqual([{ text: "One moment" }, ...rest]);
    expect(results.parts.map(({ functionResponse }) => functionResponse.id)).toEqual(["g1", undefined]);
  });

  it("asks for an output schema directly, and through a tool when there are tools", async () => {
    const answer = chunk([{ functionCall: { name: "final_answer", args: { city: "Oslo" } } }], "STOP");
    const { model, requests } = await served(hello, json(answer));
    const config = { responseSchema: city };
    await generate(model, { config });
    const { whole } = await generate(model, { config, tools: [{ ...tool, response: city }] });
    expect(requests[0].body.generationConfig).toEqual({
      responseMimeType: "application/json",
      responseJsonSchema: city,
    });
    expect(requests[1].body.generationConfig).toEqual({});
    expect(requests[1].body.tools[0].functionDeclarations).toMatchObject([
      { name: "plot", responseJsonSchema: city },
      { name: "final_answer", parametersJsonSchema: city },
    ]);
    expect(whole.content.parts).toEqual([{ text: '{"city":"Oslo"}' }]);
  });

  it.each([
    ["gemini-3.5-flash", "none", { thinkingLevel: "MINIMAL" }],
    ["gemini-3.5-flash", "max", { thinkingLevel: "HIGH" }],
    ["gemini-4-argon", "xhigh", { thinkingLevel: "HIGH" }],
    ["gemini-3.1-pro-preview", "none", { thinkingLevel: "LOW" }],
    ["gemini-2.5-flash", "none", { thinkingBudget: 0 }],
    ["gemini-2.5-flash-lite", "minimal", { thinkingBudget: 512 }],
    ["gemini-2.5-pro", "none", { thinkingBudget: 128 }],
    ["gemini-2.5-pro", "max", { thinkingBudget: 24_576 }],
  ])("asks %s for the effort %s as %j", async (name, reasoningEffort, sent) => {
    const { env, requests } = await served(hello);
    await generate(providerModel(`gemini/${name}`, { env }), { config: { reasoningEffort } });
    expect(requests[0].body.generationConfig.thinkingConfig).toEqual(sent);
  });

  it("refuses data that Gemini does not take", async () => {
    const { model } = await served();
    const parts = [{ inlineData: { mimeType: "application/zip", data: "eA==" } }];
    await expect(generate(model, { contents: [{ role: "user", parts }] })).rejects.toThrow("not take application/zip");
  });
});

describe("a schema for Gemini", () => {
  const $ref = "#/$defs/Node";

  it("has no siblings beside a $ref, and describes what is not enforced", () => {
    const properties = { a: { $ref, description: "A." }, b: { type: "string", pattern: "^x" } } as const;
    expect(geminiSchema({ properties, $defs: { Node: city } }).properties).toEqual({
      a: { anyOf: [{ $ref }], description: "A." },
      b: { type: "string", description: '(pattern: "^x")' },
    });
  });

  it("makes a cycle optional, and cuts one that has no property", () => {
    const properties = { id: {}, next: { anyOf: [{ $ref }, { type: "null" }] } } as const;
    expect(geminiSchema({ $ref, $defs: { Node: { properties, required: ["id", "next"] } } }).$defs).toEqual({
      Node: { properties, required: ["id"], description: '(also required: ["next"])' },
    });
    expect(geminiSchema({ $ref, $defs: { Node: { type: "array", items: { $ref } } } }).$defs).toEqual({
      Node: { type: "array", items: {} },
    });
  });

  it("describes a result that is no object as it is sent", () => {
    const held = (result) => ({ type: "object", properties: { result }, required: ["result"] });
    const nullable = { anyOf: [city, { type: "null" }] } as const;
    expect(responseSchema({ type: "number" })).toEqual(held({ type: "number" }));
    expect(responseSchema(nullable)).toEqual({ anyOf: [nullable, held(nullable)] });
    expect(responseSchema({ $ref, $defs: { Node: city } })).toEqual({ $ref, $defs: { Node: city } });
  });
});

describe("Gemini's credentials", () => {
  it.each([
    [undefined, "none"],
    ["OWN_KEY", "own-key"],
  ])("are not sent to a declared address, with api_key_env %s", async (apiKeyEnv, sent) => {
    const { url, requests } = await loopback(hello);
    vi.stubEnv("GEMINI_API_KEY", "usual-key")
      .stubEnv("OWN_KEY", "own-key")
      .stubEnv("GOOGLE_GENAI_USE_VERTEXAI", "true");
    await generate(providerModel({ provider: "gemini", name: "flash", baseUrl: url, apiKeyEnv }));
    expect(requests[0].url).toBe("/v1beta/models/flash:streamGenerateContent?alt=sse");
    expect(requests[0].headers["x-goog-api-key"]).toBe(sent);
    expect(requests[0].headers.authorization).toBeUndefined();
  });

  it("cannot be sent elsewhere by provider options", async () => {
    const other = await loopback(hello);
    const { model, requests } = await served(hello);
    await generate(model, { config: { providerOptions: { httpOptions: { baseUrl: other.url } } } });
    expect([requests.length, other.requests.length]).toEqual([1, 0]);
  });

  it("are named when missing", async () => {
    const { env } = await served();
    const model = providerModel("gemini/flash", { env: { ...env, GOOGLE_API_KEY: "", GEMINI_API_KEY: "" } });
    await expect(generate(model)).rejects.toThrow("set GOOGLE_API_KEY or GEMINI_API_KEY");
  });

  it("reach Vertex by the SDK's variables", async () => {
    const { url, requests } = await loopback(hello);
    const env = { GOOGLE_GENAI_USE_ENTERPRISE: "true", GOOGLE_VERTEX_BASE_URL: url, GOOGLE_CLOUD_PROJECT: "" };
    await generate(providerModel("gemini/flash", { env: { ...env, GOOGLE_API_KEY: "usual-key" } }));
    expect(requests[0].url).toBe("/v1beta1/publishers/google/models/flash:streamGenerateContent?alt=sse");
  });

  it("are left to the SDK only for a Vertex project", () => {
    const options = (env) => {
      const lookup = {
        declaration: { provider: "gemini", name: "flash" } as const,
        variable: (name) => ({ GOOGLE_GENAI_USE_VERTEXAI: "True", ...env })[name],
      };
      return clientOptions({
        ...lookup,
        ...readEnvironment("flash", lookup),
        origin: { source: "gemini", model: "flash" },
      });
    };
    expect(options({ GOOGLE_CLOUD_PROJECT: "p" })).toEqual({ vertexai: true, project: "p", location: "global" });
    expect(() => options({})).toThrow("set GOOGLE_CLOUD_PROJECT or GOOGLE_API_KEY");
  });
});

describe("a Gemini failure", () => {
  const limited = (quotaId, retryDelay) =>
    json({ error: { message: "Quota of usual-key", details: [{ violations: [{ quotaId }] }, { retryDelay }] } }, 429);

  it.each([
    [chunk([], "MALFORMED_FUNCTION_CALL"), "MALFORMED_FUNCTION_CALL"],
    [chunk([], "UNEXPECTED_TOOL_CALL"), "MALFORMED_FUNCTION_CALL"],
    [chunk([], "MALFORMED_RESPONSE"), "MALFORMED_FUNCTION_CALL"],
    [chunk([], "NOT_YET_INVENTED"), "OTHER"],
    [chunk([], "RECITATION"), "SAFETY"],
    [{ candidates: [{ finishReason: "CONTINUATION", continuationToken: "dA==" }] }, "MAX_TOKENS"],
  ])("is no finished answer: %j", async (body, finishReason) => {
    const { model } = await served(json(body), events([body]));
    for (const stream of [false, true])
      expect((await generate(model, {}, stream)).whole.finishReason).toBe(finishReason);
  });

  it("is retried for a minute's quota, and not for a day's or a long wait", async () => {
    const { model, requests } = await served(limited("PerMinute", "0s"), limited("PerDay", "0s"), limited("", "90s"));
    await expect(generate(model)).rejects.toThrow(/status 429: Quota of \[key\]$/);
    expect(requests).toHaveLength(2);
    await expect(generate(model)).rejects.toThrow("status 429");
    expect(requests).toHaveLength(3);
  });

  it.each([
    [[], "the stream ended before"],
    [[{ error: { code: 503, message: "Overloaded" } }], "status 503: Overloaded"],
  ])("is not retried after output: %j", async (ending, message) => {
    const { model, requests } = await served(events([chunk([{ text: "Hel" }]), ...ending]));
    await expect(generate(model, {}, true)).rejects.toThrow(message);
    expect(requests).toHaveLength(1);
  });

  it("ends a stalled stream", async () => {
    const { env } = await served(events([chunk([{ text: "Hel" }])], "stalls"));
    const model = providerModel({ provider: "gemini", name: "flash", timeoutMs: 1000 }, { env });
    await expect(generate(model, {}, true)).rejects.toThrow("sent nothing for 1 s");
  });

  it.each(["aborts", "leaves"])("closes the connection when the reader %s", async (how) => {
    let closed: Promise<unknown>;
    const { model } = await served((response, request) => {
      closed = once(response, "close");
      events([chunk([{ text: "Hel" }])], "stalls")(response, request);
    });
    const controller = new AbortController();
    const request = { contents: [], tools: [], systemInstruction: "", config: {} };
    const reader = model.generateContent(request, { stream: true, signal: controller.signal })[Symbol.asyncIterator]();
    await reader.next();
    if (how === "leaves") await reader.return();
    else {
      controller.abort(new Error("stopped"));
      await expect(reader.next()).rejects.toThrow("stopped");
    }
    await expect(closed).resolves.toEqual([]);
  });
});
