import { providerModel } from "adk-gen";
import { expect, it } from "vitest";
import { answered } from "../support/histories.js";
import { generate, loopback } from "../support/loopback.js";
import { describeCompat, recording, recordingsIn } from "./recordings.js";

/** Serves a file's Gemini exchanges. `ask` makes the next recorded request, with any changes laid over it. */
async function replaying(path: string) {
  const exchanges = recording(path, 429).filter(({ uri }) => !uri?.includes("openai"));
  const recorded = exchanges.map(({ request }) => Object(request));
  const { url, requests } = await loopback(...exchanges.map(({ reply }) => reply));
  const name = exchanges[0].uri?.match(/models\/(.+):/)[1] ?? "flash";
  const model = providerModel({ provider: "gemini", name, baseUrl: url });
  const ask = async (changes = {}, signal = undefined) => {
    const { stream, uri } = exchanges[requests.length];
    const { contents, systemInstruction, tools } = recorded[requests.length];
    const request = {
      ...(contents && { contents }),
      systemInstruction: systemInstruction?.parts[0].text ?? "",
      tools: (tools?.[0].functionDeclarations ?? []).map((tool) => ({
        ...tool,
        parameters: tool.parameters_json_schema,
      })),
      ...changes,
    };
    const { whole } = await generate(model, request, stream, signal);
    const streaming = uri?.replace(":generateContent", ":streamGenerateContent?alt=sse");
    if (uri) expect(`https://generativelanguage.googleapis.com${requests.at(-1).url}`).toBe(streaming);
    return whole;
  };
  return { ask, requests, recorded };
}

/** Leaves out what is the recording client's choice: its ids, its key for a result, its spellings and its modalities. */
function comparable({ contents, tools, systemInstruction, safetySettings, generationConfig }) {
  const text = JSON.stringify(
    { contents, tools, systemInstruction, safetySettings, maxOutputTokens: generationConfig.maxOutputTokens },
    (key, value) => {
      if (key === "id") return undefined;
      if (key === "thoughtSignature") return Buffer.from(value, "base64").toString("base64");
      return key === "response" ? (value.output ?? value) : value;
    },
  );
  return JSON.parse(text.replaceAll("parameters_json_schema", "parametersJsonSchema"));
}

type Replay = Awaited<ReturnType<typeof replaying>>;

const CHECKS: Record<string, (replay: Replay) => Promise<void>> = {
  async "google-429-retry-info.json"({ ask, requests }) {
    // The recorded wait is 34 s. The usual backoff would have sent a second request, and failed with its 400.
    await expect(ask({}, AbortSignal.timeout(1500))).rejects.toMatchObject({ name: "TimeoutError" });
    expect(requests).toHaveLength(1);
  },
  async "google-reasoning-gemini3.chunks.txt"({ ask }) {
    expect(await ask()).toMatchObject({
      content: {
        parts: [
          { text: expect.stringMatching(/^There are.*\*\*y$/s) },
          { text: "", replay: { data: { thoughtSignature: expect.any(String) } } },
        ],
      },
      usage: { promptTokenCount: 9, candidatesTokenCount: 23, thoughtsTokenCount: 302, totalTokenCount: 334 },
    });
  },
  async "google-tool-call-gemini3.chunks.txt"({ ask }) {
    expect(await ask()).toMatchObject({
      content: { parts: [{ functionCall: { name: "weather", args: { location: "San Francisco" } } }] },
      finishReason: "STOP",
    });
  },
  async "test_google_model_max_tokens_thinking_model_empty_response.yaml"({ ask }) {
    expect(await ask({ config: { maxOutputTokens: 5 } })).toMatchObject({ finishReason: "MAX_TOKENS" });
  },
  async "test_google_model_safety_settings.yaml"({ ask, recorded: [{ safetySettings }] }) {
    expect(await ask({ config: { providerOptions: { safetySettings } } })).toMatchObject({ finishReason: "SAFETY" });
  },
  async "test_google_streaming_tool_call_thought_signature.yaml"({ ask, recorded }) {
    const contents = answered(recorded[0].contents[0].parts[0].text, await ask(), [{ return_value: "Mexico" }]);
    expect((await ask({ contents })).content.parts).toEqual([{ text: "The capital of Mexico is Mexico City." }]);
  },
  async "test_thinking_with_tool_calls_from_other_model.yaml"({ ask, recorded: [{ contents: sent }] }) {
    const [call] = sent[1].parts;
    const reply = { content: { parts: [{ functionCall: call.functionCall }] } };
    // The recording has the older of the two placeholders.
    call.thoughtSignature = btoa("skip_thought_signature_validator");
    const { content } = await ask({ contents: answered(sent[0].parts[0].text, reply, [{ return_value: "Mexico" }]) });
    expect(content.parts[0].functionCall.args).toEqual({ city: "Mexico City", country: "Mexico" });
  },
};

describeCompat("Gemini's recordings", () => {
  it("are all replayed", () => {
    expect(Object.keys(CHECKS).map((file) => `gemini/${file}`)).toEqual(recordingsIn("gemini"));
  });

  it.each(Object.keys(CHECKS))("%s", async (file) => {
    const replay = await replaying(`gemini/${file}`);
    await CHECKS[file](replay);
    if (file.endsWith(".yaml"))
      expect(replay.requests.map(({ body }) => comparable(body))).toEqual(replay.recorded.map(comparable));
  });
});
