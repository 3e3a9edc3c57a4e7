import { setTimeout as sleep } from "node:timers/promises";
import { providerModel } from "adk-gen";
import fc from "fast-check";
import { afterEach, describe, expect, test, vi } from "vitest";
import { generate, json, loopback, raw } from "../support/loopback.js";
import { chunk, message, response } from "../support/openai.js";

afterEach(() => void vi.unstubAllGlobals().unstubAllEnvs().restoreAllMocks());

const candidate = (text, finishReason = undefined) => ({
  candidates: [{ content: { parts: [{ text }] }, finishReason }],
});

/** Each API's declaration, and its events for a reply in these pieces. */
const APIS = {
  chat: [{ provider: "openai" }, (texts) => [...texts.map((content) => chunk({ content })), chunk({}, "stop")]],
  responses: [
    { provider: "openai", api: "responses" },
    (texts) => [
      ...texts.map((delta) => ({ type: "response.output_text.delta", delta })),
      { type: "response.completed", response: response([message(texts.join(""))]) },
    ],
  ],
  gemini: [{ provider: "gemini" }, (texts) => [...texts.map((text) => candidate(text)), candidate("", "STOP")]],
  anthropic: [
    { provider: "anthropic" },
    (texts) => [
      { type: "content_block_start", index: 0, content_block: { type: "text", text: "" } },
      ...texts.map((text) => ({ type: "content_block_delta", index: 0, delta: { type: "text_delta", text } })),
      { type: "message_delta", delta: { stop_reason: "end_turn" } },
      { type: "message_stop" },
    ],
  ],
} as const;

const STREAM = { "content-type": "text/event-stream" };
const framed = (items, end = "\n") => items.map((item) => `data: ${JSON.stringify(item)}${end}${end}`).join("");

async function served(declaration, ...replies) {
  const { url, requests } = await loopback(...replies);
  return { model: providerModel({ ...declaration, name: "m", baseUrl: url }), requests };
}

describe.each(Object.entries(APIS))("on %s", (_, [declaration, eventsOf]) => {
  test("any split of a stream's bytes gives the same reply", async () => {
    let reads: Uint8Array[];
    // A socket would join the reads again.
    vi.stubGlobal("fetch", async () => new Response(ReadableStream.from(reads), { headers: STREAM }));
    const { model } = await served(declaration);
    const piece = fc.oneof(
      fc.string({ unit: "binary", minLength: 1 }),
      fc.constantFrom("\n\ndata: [DONE]\n\n", '{"error":{"code":500}}'),
    );
    // A start that may yet be a tag is held back, so the reply starts with a letter.
    const pieces = fc.array(piece).map((texts) => ["A", ...texts]);
    const sizes = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 });
    await fc.assert(
      fc.asyncProperty(pieces, sizes, fc.constantFrom("\n", "\r\n"), async (texts, lengths, end) => {
        const bytes = Buffer.from(framed(eventsOf(texts), end));
        reads = [];
        for (let at = 0; at < bytes.length; at += reads.at(-1).length)
          reads.push(bytes.subarray(at, at + lengths[reads.length % lengths.length]));
        const { whole, pieces } = await generate(model, {}, true);
        expect(pieces.map(({ text }) => text)).toEqual(texts);
        expect(whole).toMatchObject({ finishReason: "STOP", content: { parts: [{ text: texts.join("") }] } });
      }),
      { seed: 1, numRuns: 60 },
    );
  });

  test.each([
    ["a page for a stream", true, raw("<p>Sign in</p>", "text/html"), "not a model's reply: <p>Sign in</p>"],
    ["a page for an answer", false, raw("<p>Sign in</p>", "text/html"), "not a model's reply: <p>Sign in</p>"],
    ["JSON for a stream", true, json({ id: 7 }), `not a model's reply: {"id":7}`],
    ["an error for a stream", true, json({ error: { message: "No credit." } }), "No credit."],
    ["an event that is not JSON", true, raw("data: oops\n\n", "text/event-stream"), /not a JSON object: .*oops/],
  ])("%s is named, and not asked for again", async (_, stream, reply, error) => {
    const { model, requests } = await served(declaration, reply);
    await expect(generate(model, {}, stream)).rejects.toThrow(error);
    expect(requests).toHaveLength(1);
  });
});

test("a stream under another content type is still read", async () => {
  const [declaration, eventsOf] = APIS.chat;
  const { model } = await served(declaration, raw(framed(eventsOf(["Hi"])), "text/plain"));
  expect((await generate(model, {}, true)).pieces).toEqual([{ text: "Hi" }]);
});

test("Anthropic's pings are not silence", async () => {
  const [declaration, eventsOf] = APIS.anthropic;
  const { model, requests } = await served({ ...declaration, timeoutMs: 1000 }, async (reply) => {
    reply.writeHead(200, STREAM);
    for (let pings = 0; pings < 15; pings++) await sleep(100, reply.write('event: ping\ndata: {"type":"ping"}\n\n'));
    reply.end(framed(eventsOf(["Hi"])));
  });
  expect((await generate(model, {}, true)).pieces).toEqual([{ text: "Hi" }]);
  expect(requests).toHaveLength(1);
});

test("Vertex with both a key and a location prints nothing", async () => {
  const { url } = await loopback(json(candidate("Hi", "STOP")));
  vi.stubEnv("GOOGLE_CLOUD_LOCATION", "global").stubEnv("GOOGLE_CLOUD_PROJECT", "");
  const debug = vi.spyOn(console, "debug");
  const env = { GOOGLE_GENAI_USE_VERTEXAI: "true", GOOGLE_VERTEX_BASE_URL: url, GOOGLE_API_KEY: "test-key" };
  await generate(providerModel("gemini/m", { env }));
  expect(debug).not.toHaveBeenCalled();
  expect(console.debug).toBe(debug);
});
