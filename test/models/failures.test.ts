import { inspect } from "node:util";
import { providerModel, textOf } from "adk-gen";
import { afterEach, expect, test, vi } from "vitest";
import { events, generate, json, loopback } from "../support/loopback.js";
import { chunk, completion, KEY, openAi } from "../support/openai.js";

const CHAT = { api: "chat" };
const OK = json(completion({ content: "Hi" }));
const failure = (status, error = {}, headers = { "retry-after-ms": "1" }) =>
  json({ error: { message: "Not now.", ...error } }, status, headers);

afterEach(() => vi.unstubAllEnvs());

test("a dropped connection and transient statuses are retried, by one layer", async () => {
  const { model, requests } = await openAi(CHAT, (response) => response.destroy(), failure(429), failure(503), OK);
  expect(textOf((await generate(model)).whole.content)).toBe("Hi");
  expect(requests).toHaveLength(4);
});

test.each([
  ["the fourth failure", failure(500), 4],
  ["a bad request", failure(400), 1],
  ["an exhausted quota", failure(429, { code: "insufficient_quota" }), 1],
  ["a wait of more than a minute", failure(429, {}, { "retry-after": "3600" }), 1],
])("%s ends the attempts", async (_, reply, attempts) => {
  const { model, requests } = await openAi(CHAT, ...Array(9).fill(reply));
  await expect(generate(model)).rejects.toThrow(/the model openai\/m failed with status \d+: Not now\./);
  expect(requests).toHaveLength(attempts);
});

test("an abort ends the wait that the server asked for", async () => {
  const controller = new AbortController();
  const { model, requests } = await openAi(CHAT, failure(429, {}, { "retry-after": "59" }), OK);
  const calling = generate(model, {}, false, controller.signal);
  // Longer than the first backoff, which the server's wait replaces.
  setTimeout(() => controller.abort(new Error("enough")), 1000);
  await expect(calling).rejects.toThrow("enough");
  expect(requests).toHaveLength(1);
});

test("a stream that stalls after its first text times out, and is not retried", async () => {
  const { model, requests } = await openAi(
    { ...CHAT, timeoutMs: 700 },
    events([chunk({ content: "A" })], "stalls"),
    OK,
  );
  await expect(generate(model, {}, true)).rejects.toThrow("the server sent nothing for 0.7 s");
  expect(requests).toHaveLength(1);
});

test("an abort in a stream is no finished answer, and closes the connection", async () => {
  const controller = new AbortController();
  let closed: Promise<unknown>;
  const { model } = await openAi(CHAT, (response, request) => {
    closed = new Promise((resolve) => response.on("close", resolve));
    events([chunk({ content: "A" })], "stalls")(response, request);
    setTimeout(() => controller.abort(new Error("enough")), 50);
  });
  await expect(generate(model, {}, true, controller.signal)).rejects.toThrow("enough");
  await closed;
});

test("a missing key names its variable before any request", async () => {
  vi.stubEnv("OPENAI_API_KEY", "");
  const { url, requests } = await loopback();
  await expect(generate(providerModel("openai/m", { env: { OPENAI_BASE_URL: url } }))).rejects.toThrow(
    "needs a key; set OPENAI_API_KEY",
  );
  await expect(
    generate(providerModel({ provider: "ollama", name: "m", baseUrl: url, apiKeyEnv: "OWN_KEY" })),
  ).rejects.toThrow("set OWN_KEY");
  expect(requests).toEqual([]);
});

test("a key that the server echoes is in no part of the error", async () => {
  const { model } = await openAi(CHAT, failure(401, { message: `Wrong key: ${KEY}` }));
  const error = await generate(model).catch((thrown) => thrown);
  expect(error.message).toContain("Wrong key: [key]");
  expect(inspect(error, { depth: null })).not.toContain(KEY);
});

test("another server gets nothing of OpenAI's, unless api_key_env names the key", async () => {
  const { url, requests } = await loopback(OK, OK, OK);
  for (const name of ["API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"]) vi.stubEnv(`OPENAI_${name}`, "private");
  vi.stubEnv("OPENAI_CUSTOM_HEADERS", "X-Token: private");
  await generate(providerModel({ provider: "openai", name: "m", baseUrl: url }));
  await generate(providerModel("ollama/m", { env: { OLLAMA_HOST: url } }));
  expect(JSON.stringify(requests)).not.toMatch(/private|authorization/);
  await generate(providerModel({ provider: "openai", name: "m", baseUrl: url, apiKeyEnv: "OPENAI_API_KEY" }));
  expect(requests[2].headers.authorization).toBe("Bearer private");
});
