import { content, fileData, inlineData, providerModel, textOf } from "adk-gen";
import { Ajv2020 } from "ajv/dist/2020.js";
import { expect, test } from "vitest";
import { PDF, PNG } from "../support/histories.js";
import { generate, json, loopback } from "../support/loopback.js";
import { compatText, describeCompat, recording, recordingsIn } from "./recordings.js";

const call = (name, args) => `${name}(${JSON.stringify(args)})`;
const text = (piece) => expect.stringContaining(piece);

/** What each reply of each recording comes to. */
const EXPECTED = {
  "openai-chat/anthropic-fallback-tool-call.sse": [`Reading it.${call("read_file", { path: "a.txt" })}`],
  "openai-chat/azure-model-router.1.chunks.txt": [text("Denmark")],
  "openai-chat/reasoning-model-legacy-parameter-error.json": [text("status 400: Unsupported parameter: 'max_tokens'")],
  "openai-chat/test_compatible_api_with_tool_calls_without_id.yaml": [
    call("get_current_time", {}),
    "The current time is Noon.",
  ],
  "openai-chat/test_ollama_cloud_tool_output.yaml": [
    "Paris.",
    call("final_result", { city: "Paris", country: "France" }),
  ],
  "openai-chat/test_openai_instructions_with_tool_calls_keep_instructions.yaml": [
    call("get_temperature", { city: "Tokyo" }),
    text("20.0 degrees"),
  ],
  "openai-chat/test_run_stream_sync_streams_real_model.yaml": [call("get_capital", { country: "UK" }), text("London")],
  "openai-responses/openai-error.1.chunks.txt": [text("failed: You exceeded your current quota")],
  "openai-responses/openai-phase.1.json": [expect.stringMatching(/^Here are some/)],
  "openai-responses/openai-reasoning-encrypted-content.1.chunks.txt": [
    call("calculator", { a: 12, b: 7, op: "add" }),
    call("calculator", { a: 19, b: 3, op: "multiply" }),
    call("calculator", { a: 57, b: 10, op: "multiply" }),
    text("570"),
  ],
  "openai-responses/reasoning-model-temperature-error.json": [text("status 400: Unsupported parameter: 'temperature'")],
  "openai-responses/test_openai_responses_model_simple_response_with_tool_call.yaml": [
    call("get_capital", { country: "PotatoLand" }),
    text("Potato City"),
  ],
  "openai-responses/test_openai_responses_stream.yaml": [call("get_capital", { country: "France" }), text("Paris")],
  "openai-responses/test_openai_responses_thinking_with_modified_history.yaml": [
    expect.stringMatching(/^A single, final answer/),
    text("without its required following item"),
    expect.stringMatching(/^Plenty/),
  ],
};

let ajv: Ajv2020;

/** The ways in which a request breaks OpenAI's own description of its API. */
function problemsWith(api, body) {
  // The file marks some keys with OpenAPI 3.0's `nullable`, in places where ajv refuses it. We send no null to them.
  const withoutNullable = (key, value) =>
    key === "nullable" || key === "$recursiveAnchor" || key === "discriminator" ? undefined : value;
  ajv ??= new Ajv2020({ strict: false, validateFormats: false, validateSchema: false }).addSchema({
    $id: "openai",
    // Several of its `oneOf` lists have members that overlap, such as the two shapes of a user's message.
    components: JSON.parse(compatText("openai.openapi.json").replaceAll('"oneOf"', '"anyOf"'), withoutNullable)
      .components,
  });
  const validate = ajv.getSchema(
    `openai#/components/schemas/${api === "chat" ? "CreateChatCompletionRequest" : "CreateResponse"}`,
  );
  return validate(body) ? [] : validate.errors;
}

describeCompat("OpenAI", () => {
  test("every recording has its expected replies", () => {
    expect([...recordingsIn("openai-chat"), ...recordingsIn("openai-responses")]).toEqual(Object.keys(EXPECTED));
  });

  test.each(Object.entries(EXPECTED))("%s", async (path, expected) => {
    const exchanges = recording(path);
    const api = path.startsWith("openai-chat") ? "chat" : "responses";
    const { url, requests } = await loopback(...exchanges.map(({ reply }) => reply));
    const model = providerModel({ provider: "openai", name: "m", baseUrl: url, api });
    const contents = [content("user", "Hi")];
    const outcomes = [];
    for (const { stream } of exchanges) {
      const { whole, error } = await generate(model, { contents }, stream).catch((thrown) => ({ error: thrown }));
      if (error) {
        outcomes.push(error.message);
        continue;
      }
      expect(whole.finishReason).toBe("STOP");
      const parts = whole.content.parts.map((part, n) =>
        part.functionCall
          ? {
              ...part,
              providerCallId: part.functionCall.id,
              functionCall: { ...part.functionCall, id: `own-${contents.length}-${n}` },
            }
          : part,
      );
      const calls = parts.flatMap(({ functionCall }) => functionCall ?? []);
      outcomes.push(textOf(whole.content) + calls.map(({ name, args }) => call(name, args)).join(""));
      const results = calls.map(({ id, name }) => ({ functionResponse: { id, name, response: {} } }));
      contents.push({ role: "model", parts }, calls.length > 0 ? content("tool", ...results) : content("user", "More"));
    }
    expect(outcomes).toEqual(expected);
    expect(requests.map(({ body }) => problemsWith(api, body))).toEqual(exchanges.map(() => []));
  });

  test.each(["chat", "responses"])("a %s request with every feature fits the API's description", async (api) => {
    const { url, requests } = await loopback(json({}, 400));
    const bytes = Uint8Array.of(1);
    const media = [
      { inlineData: { mimeType: "image/png", data: PNG } },
      { inlineData: { mimeType: "application/pdf", data: PDF } },
      fileData("image/png", "https://example.com/a.png"),
    ];
    const tree = { type: "object", properties: { next: { $ref: "#/$defs/Tree" } }, additionalProperties: false };
    const request = {
      systemInstruction: "Be brief.",
      contents: [
        content("user", "Look", ...media, ...(api === "chat" ? [inlineData("audio/wav", bytes)] : [])),
        content("model", "Looking.", { functionCall: { id: "c", name: "t", args: {} } }),
        content("tool", { functionResponse: { id: "c", name: "t", response: {} } }, media[0]),
      ],
      tools: [{ name: "t", description: "A tool.", parameters: { ...tree, $defs: { Tree: tree } } }],
      config: {
        temperature: 1,
        topP: 1,
        maxOutputTokens: 99,
        reasoningEffort: "low",
        responseSchema: { type: "integer" },
        ...(api === "chat" && { seed: 1, stop: ["x"] }),
      },
    };
    const model = providerModel(
      { provider: "openai", name: "m", api },
      { env: { OPENAI_BASE_URL: url, OPENAI_API_KEY: "test-key" } },
    );
    await expect(generate(model, request, true)).rejects.toThrow("status 400");
    expect(problemsWith(api, requests[0].body)).toEqual([]);
    expect(problemsWith(api, { ...requests[0].body, tools: [{ type: "function" }] })).not.toEqual([]);
  });
});
