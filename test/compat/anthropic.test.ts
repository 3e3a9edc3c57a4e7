import { providerModel } from "adk-gen";
import { expect, it } from "vitest";
import { answered } from "../support/histories.js";
import { generate, loopback } from "../support/loopback.js";
import { describeCompat, recording, recordingsIn } from "./recordings.js";

/** Holds a file's conversation, and expects each request to be the recorded one. Returns the last reply. */
async function replay(file: string) {
  const exchanges = recording(`anthropic/${file}`);
  const { url, requests } = await loopback(...exchanges.map(({ reply }) => reply));
  const model = providerModel({
    provider: "anthropic",
    name: Object(exchanges[0].request).model ?? "claude",
    baseUrl: url,
  });
  if (!exchanges[0].request) return (await generate(model, {}, true)).whole;
  let last: Awaited<ReturnType<typeof generate>>["whole"];
  for (const [index, { request }] of exchanges.entries()) {
    // `auto` is the default choice, and our results are JSON. The recordings ask for no stream and no caching.
    const { tool_choice: _, ...recorded } = Object(request);
    const { messages, system = "", tools = [], thinking, max_tokens, output_config } = recorded;
    const results = (messages[2]?.content ?? []).map((block) => {
      const response = { result: block.content };
      block.content = JSON.stringify(response);
      return response;
    });
    const question = messages[0].content[0].text;
    const asked = generate(model, {
      contents: last ? answered(question, last, results) : [{ role: "user", parts: [{ text: question }] }],
      systemInstruction: system,
      tools: tools.map((tool) => ({ ...tool, parameters: tool.input_schema })),
      config: {
        maxOutputTokens: max_tokens,
        reasoningEffort: output_config?.effort,
        providerOptions: { ...(thinking && { thinking }), cache_control: null },
      },
    });
    last = (await asked.finally(() => expect(requests[index].body).toEqual({ ...recorded, stream: true }))).whole;
  }
  return last;
}

const REFUSED = "test_anthropic_explicit_effort_xhigh_unsupported_model_errors.yaml";

const PARTS = {
  "anthropic-clear-thinking.1.chunks.txt": [
    {
      text: expect.stringMatching(/^The previous.*= 185$/s),
      thought: true,
      replay: { data: { block: { type: "thinking", signature: expect.stringMatching(/.{20}/) } } },
    },
    { text: "925 ÷ 5 = 185" },
  ],
  "anthropic-json-tool.2.chunks.txt": [
    { text: "I'll invoke the JSON response tool." },
    { functionCall: { name: "json", args: { elements: [{ temperature: 58 }] } } },
  ],
  "anthropic-tool-no-args.chunks.txt": [{}, { functionCall: { name: "updateIssueList", args: {} } }],
  "test_anthropic_tool_with_thinking.yaml": [{ text: expect.stringContaining("Mexico City") }],
  "test_multiple_parallel_tool_calls.yaml": [{ text: expect.stringContaining("Daisy is the youngest") }],
};

describeCompat("Anthropic's recordings", () => {
  it("are all replayed", () => {
    expect([...Object.keys(PARTS), REFUSED].map((file) => `anthropic/${file}`).sort()).toEqual(
      recordingsIn("anthropic"),
    );
  });

  it.each(Object.entries(PARTS))("%s", async (file, parts) => {
    expect(await replay(file)).toMatchObject({ content: { parts }, finishReason: "STOP" });
  });

  it(REFUSED, async () => {
    await expect(replay(REFUSED)).rejects.toThrow("status 400: This model does not support effort level 'xhigh'");
  });
});
