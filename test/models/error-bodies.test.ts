import { describe, expect, test } from "vitest";
import { APIS, served } from "../support/apis.js";
import { events, generate, json, raw } from "../support/loopback.js";
import { chunk } from "../support/openai.js";

const NOW = { "retry-after-ms": "0" };
const error = (message, more = {}) => ({ error: { message, ...more } });

/** The error of a call to a server that always gives this reply, and how often it was asked. */
async function failing(reply, api = "chat") {
  const { model, requests } = await served(api, ...Array(4).fill(reply));
  const thrown = await generate(model).catch((caught) => caught);
  return { message: thrown.message, code: thrown.code, tokens: thrown.tokens, attempts: requests.length };
}

describe.each(APIS)("on %s, an error carries the server's reason", (api) => {
  test.each([
    ["with no error key", { object: "error", message: "No such voice." }, "No such voice."],
    ["that is a string", { error: "No such voice." }, "No such voice."],
    ["in a list", [error("No such voice.")], "No such voice."],
    ["as a detail", { detail: "No such voice." }, "No such voice."],
    ["in a list of errors", { errors: [{ message: "One." }, { message: "Two." }] }, "One.; Two."],
    [
      "from a validator, without the input that it echoes",
      { message: { detail: [{ loc: ["body", "voice"], msg: "Field required", input: "private" }] } },
      "body.voice: Field required",
    ],
    [
      "quoted by a gateway",
      error("Provider returned error", { metadata: { raw: JSON.stringify(error("No such voice.")) } }),
      "Provider returned error: No such voice.",
    ],
    ["of an unknown shape", { fault: { why: "voice" } }, '{"fault":{"why":"voice"}}'],
  ])("%s", async (_, body, reason) => {
    const { message } = await failing(json(body, 422), api);
    expect(message.replace(/^the model \w+\/m /, "")).toBe(`failed with status 422: ${reason}`);
  });

  test("as plain text, even of a timeout", async () => {
    const { message } = await failing(raw("upstream timed out", "text/plain", 403), api);
    expect(message).toContain("status 403: upstream timed out");
  });
});

test.each([
  ["Anthropic", 400, "prompt is too long: 213462 tokens > 200000 maximum", 213462, 200000],
  [
    "Anthropic, with a cap",
    400,
    "input length and `max_tokens` exceed context limit: 178959 + 64000 > 200000, decrease",
    178959,
    136000,
  ],
  [
    "OpenAI",
    400,
    "This model's maximum context length is 8192 tokens. However, your messages resulted in 8545 tokens.",
    8545,
    8192,
  ],
  ["OpenAI's Responses", 400, "Your input exceeds the context window of this model."],
  [
    "OpenAI's newer models",
    400,
    "Input tokens exceed the configured limit of 272000 tokens. Your messages resulted in 300000 tokens.",
    300000,
    272000,
  ],
  [
    "OpenAI's rate limit",
    429,
    "Request too large for gpt on tokens per min (TPM): Limit 30000, Requested 41000.",
    41000,
    30000,
  ],
  [
    "Groq's rate limit",
    413,
    "Request too large for model `m` (TPM): Limit 6000, Requested 9000, see /settings/billing",
    9000,
    6000,
  ],
  ["a rate limit that no wait mends", 429, "Rate limit reached (TPM): Limit 6000, Used 0, Requested 9000.", 9000, 6000],
  ["OpenRouter's allowance", 402, "Prompt tokens limit exceeded: 64128 > 6964. To increase, visit", 64128, 6964],
  ["vLLM, with no cap", 400, "max_tokens must be at least 1, got -235."],
  ["Groq", 400, "Please reduce the length of the messages or completion."],
  [
    "Gemini",
    400,
    "The input token count (1196265) exceeds the maximum number of tokens allowed (1048575).",
    1196265,
    1048575,
  ],
  [
    "Mistral",
    400,
    "Prompt contains 40000 tokens and 0 draft tokens, too large for model with 32768 maximum context length",
    40000,
    32768,
  ],
  [
    "DeepSeek",
    400,
    "This model's maximum context length is 16384 tokens. However, you requested 122946 tokens (112946 in the messages, 10000 in the completion).",
    112946,
    6384,
  ],
  [
    "OpenRouter",
    400,
    "This endpoint's maximum context length is 8000 tokens. However, you requested about 9500 tokens (8400 of text input, 100 of tool input, 1000 in the output).",
    8500,
    7000,
  ],
  ["Together", 400, "The input (9000 tokens) is longer than the model's context length (8192 tokens).", 9000, 8192],
  [
    "Together's older servers",
    422,
    "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 4097. Given: 4000 `inputs` tokens and 512 `max_new_tokens`",
    4000,
    3585,
  ],
  [
    "vLLM",
    400,
    "'max_tokens' is too large: 1000. This model's maximum context length is 4096 tokens and your request has 3726 input tokens (1000 > 4096 - 3726).",
    3726,
    3096,
  ],
  ["xAI", 400, "This model's maximum prompt length is 131072 but the request contains 537812 tokens.", 537812, 131072],
  ["a proxy", 400, "Input length (265,330) exceeds model's maximum context length (262,144).", 265330, 262144],
  [
    "llama.cpp",
    400,
    "request (5000 tokens) exceeds the available context size (4096 tokens), try increasing it",
    5000,
    4096,
  ],
  ["llama.cpp, in decoding", 500, "Context size has been exceeded."],
  ["Ollama", 400, "prompt too long; exceeded max context length by 120 tokens"],
  ["Bedrock", 400, "Input is too long for requested model."],
  ["any server, by its status", 413, ""],
  ["Gemini, in bytes", 400, "Request payload size exceeds the limit: 20971520 bytes."],
  ["Anthropic, in images", 400, "Too much media: 0 document pages + 101 images > 100"],
  [
    "OpenAI, in characters",
    400,
    "Invalid 'input[0]': string too long. Expected a string with maximum length 10485760.",
  ],
])(
  "the context error of %s is known, and not retried",
  async (_, status, words, sent = undefined, limit = undefined) => {
    expect(await failing(json(error(words), status, NOW))).toMatchObject({
      code: "context_overflow",
      tokens: sent && { sent, limit },
      attempts: 1,
    });
  },
);

test("a context error's counts are read from its fields", async () => {
  const body = error("the request exceeds the available context size", { n_prompt_tokens: 5000, n_ctx: 4096 });
  expect((await failing(json(body, 400))).tokens).toEqual({ sent: 5000, limit: 4096 });
});

test.each([
  ["a bad image", 400, error("Could not process image"), "request_refused", 1],
  ["an error with no words", 422, {}, "request_refused", 1],
  ["Azure's filter", 400, error("The response was filtered", { code: "content_filter" }), "request_refused", 1],
  ["a moderator", 403, error("m requires moderation. Your input was flagged for violence"), "request_refused", 1],
  ["a chat template", 500, error("Conversation roles must alternate user/assistant"), "request_refused", 1],
  ["a model without eyes", 500, error("image input is not supported - hint: mmproj"), "request_refused", 1],
  ["a router without eyes", 404, error("No endpoints found that support image input"), "request_refused", 1],
  [
    "a cap past the model's",
    400,
    error("max_tokens: 99000 > 64000, which is the maximum allowed"),
    "request_refused",
    1,
  ],
  [
    "a cap past the context",
    400,
    error(
      "This model's maximum context length is 6048 tokens. However, you requested 6616 tokens (568 in the messages, 6048 in the completion).",
    ),
    undefined,
    1,
  ],
  [
    "Groq's cap",
    400,
    error(
      "`max_tokens` must be less than or equal to `8192`, the maximum value for `max_tokens` is less than the `context_window` for this model",
    ),
    "request_refused",
    1,
  ],
  ["a setting", 400, error("Unsupported parameter: 'temperature'"), "request_refused", 1],
  ...["credit-note", "temperature", "api_key", "invalid_model"].map((name) => [
    `a dead link named ${name}`,
    400,
    error(`Could not fetch https://files.invalid/${name}.png`),
    "request_refused",
    1,
  ]),
  [
    "Gemini's expired file",
    403,
    error("You do not have permission to access the File abc or it may not exist.", { status: "PERMISSION_DENIED" }),
    "request_refused",
    1,
  ],
  ["a firewall's page", 403, "<html>Sorry, you have been blocked</html>", "request_refused", 1],
  ["a censor", 451, error("The content is blocked.", { type: "censorship_blocked" }), "request_refused", 1],
  ["a file that is gone", 404, error("File not found"), "request_refused", 1],
  [
    "Gemini's lasting fault",
    500,
    error("An internal error has occurred.", { status: "INTERNAL" }),
    "request_refused",
    4,
  ],
  ["Gemini's overload", 503, error("The model is overloaded.", { status: "UNAVAILABLE" }), undefined, 4],
  ["Gemini's wrong key", 400, error("API key not valid.", { details: [{ reason: "API_KEY_INVALID" }] }), undefined, 1],
  ["a forbidden key", 403, error("Not this key.", { code: "invalid_api_key" }), undefined, 1],
  ["OpenRouter's empty account", 402, error("This request requires more credits, or fewer max_tokens."), undefined, 1],
  ["Mistral's unknown model", 400, { message: "Invalid model: m", type: "invalid_model" }, undefined, 1],
  ["OpenAI's unknown model", 404, error("The model does not exist", { code: "model_not_found" }), undefined, 1],
  [
    "a minute's tokens, spent",
    429,
    error("Rate limit reached (TPM): Limit 30000, Used 29937, Requested 385."),
    undefined,
    4,
  ],
  [
    "a rate limit in tokens",
    429,
    error("This request would exceed 30,000 input tokens per minute; reduce the length of the prompt"),
    undefined,
    4,
  ],
  ["a gateway's timeout", 504, error("context deadline exceeded"), undefined, 4],
])("%s (%i) is judged rightly", async (_, status, body, code, attempts) => {
  expect(await failing(json(body, status, NOW))).toMatchObject({ code, attempts });
});

const TOO_LONG = "Your input exceeds the context window of this model.";
const sse = (text) => raw(`data: ${JSON.stringify(chunk({ role: "assistant" }))}\n\n${text}`, "text/event-stream");

test.each([
  ["an error key", "chat", events([error(TOO_LONG)])],
  ["vLLM's error object", "chat", events([{ object: "error", message: TOO_LONG, code: 400 }])],
  ["OpenRouter's choice", "chat", events([{ choices: [{ finish_reason: "error", ...error(TOO_LONG) }] }])],
  ["Groq's own field", "chat", events([{ choices: [], x_groq: { error: TOO_LONG } }])],
  ["an event named error", "chat", sse(`event: error\ndata: ${TOO_LONG}\n\n`)],
  ["llama.cpp's error field", "chat", sse(`error: {"code":400,"message":"${TOO_LONG}"}\n\n`)],
  ["a whole body", "chat", json(error(TOO_LONG))],
  ["a failed response", "responses", events([{ type: "response.failed", response: error(TOO_LONG) }])],
  ["Gemini's bare JSON", "gemini", raw(`data: {}\n\n${JSON.stringify(error(TOO_LONG), null, 2)}`, "text/event-stream")],
  ["Anthropic's event", "anthropic", events([{ type: "error", ...error(TOO_LONG) }])],
])("an error after status 200 is read from %s", async (_, api, reply) => {
  expect(await failing(reply, api)).toMatchObject({
    code: "context_overflow",
    message: expect.stringContaining(TOO_LONG),
  });
});

test("a prompt that Gemini blocks is a refused request", async () => {
  expect(await failing(events([{ promptFeedback: { blockReason: "OTHER" } }]), "gemini")).toMatchObject({
    code: "request_refused",
    message: expect.stringContaining("the prompt was blocked: OTHER"),
  });
});

const GROQ = error("Failed to call a function.", { code: "tool_use_failed", failed_generation: "<function=t>" });

test.each([
  ["Groq's status", json(GROQ, 400), "Failed to call a function.: <function=t>"],
  ["Groq's stream", events([GROQ]), "Failed to call a function.: <function=t>"],
  ["Ollama", json(error("error parsing tool call: raw='{'"), 500), "error parsing tool call: raw='{'"],
  ["llama.cpp", json(error("Failed to parse input at pos 0"), 500), "Failed to parse input at pos 0"],
  [
    "OpenRouter",
    events([{ choices: [{ finish_reason: "error", native_finish_reason: "MALFORMED_FUNCTION_CALL" }] }]),
    "MALFORMED_FUNCTION_CALL",
  ],
])("a call that the server could not read is the model's slip, from %s", async (_, reply, finishMessage) => {
  const { model } = await served("chat", reply);
  expect((await generate(model)).whole).toMatchObject({ finishReason: "MALFORMED_FUNCTION_CALL", finishMessage });
});
