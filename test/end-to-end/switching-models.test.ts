import { InMemoryStore, modelAgent, providerModel } from "adk-gen";
import { expect, test } from "vitest";
import { runnerOf, tool } from "../support/agents.js";
import { builtProject } from "../support/built-project.js";
import { ANALYST, analystFiles } from "../support/example.js";
import { events, loopback } from "../support/loopback.js";
import { chunk, message, response } from "../support/openai.js";

const gemini = (part) =>
  events([{ candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }] }]);
const responses = (...output) => events([{ type: "response.completed", response: response(output) }]);
const anthropic = (stop_reason, ...blocks) =>
  events([
    {
      type: "message_start",
      message: { role: "assistant", content: [], usage: { input_tokens: 1, output_tokens: 1 } },
    },
    ...blocks.flatMap(([content_block, delta], index) => [
      { type: "content_block_start", index, content_block },
      { type: "content_block_delta", index, delta },
      { type: "content_block_stop", index },
    ]),
    { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: 1 } },
    { type: "message_stop" },
  ]);

/** Each provider's variables, and its stream for a call (with a signature of its own) and for an answer. */
const PROVIDERS = {
  gemini: {
    env: (url) => ({ GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: "test-key" }),
    calls: (name, args) => gemini({ functionCall: { name, args }, thoughtSignature: "c2lnbmVkR2VtaW5p" }),
    says: (text) => gemini({ text }),
  },
  openai: {
    env: (url) => ({ OPENAI_BASE_URL: url, OPENAI_API_KEY: "test-key" }),
    calls: (name, args) =>
      responses(
        { type: "reasoning", id: "rs_1", summary: [], encrypted_content: "signedOpenAi" },
        { type: "function_call", id: "fc_1", call_id: "call_1", name, arguments: JSON.stringify(args) },
      ),
    says: (text) => responses(message(text)),
  },
  anthropic: {
    env: (url) => ({ ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: "test-key" }),
    calls: (name, args) =>
      anthropic(
        "tool_use",
        [
          { type: "thinking", thinking: "", signature: "" },
          { type: "signature_delta", signature: "signedAnthropic" },
        ],
        [
          { type: "tool_use", id: "toolu_1", name, input: {} },
          { type: "input_json_delta", partial_json: JSON.stringify(args) },
        ],
      ),
    says: (text) =>
      anthropic("end_turn", [
        { type: "text", text: "" },
        { type: "text_delta", text },
      ]),
  },
  ollama: {
    env: (url) => ({ OLLAMA_HOST: url }),
    calls: (name, args) =>
      events([
        chunk(
          { tool_calls: [{ index: 0, id: "call_1", function: { name, arguments: JSON.stringify(args) } }] },
          "tool_calls",
        ),
      ]),
    says: (text) => events([chunk({ content: text }, "stop")]),
  },
};

test.each(Object.entries(PROVIDERS))("the analyst runs unchanged on %s", async (provider, { env, calls, says }) => {
  const { url, requests } = await loopback(
    calls("python", { code: "sales_target('south')['revenue'] + 1" }),
    says("The south."),
  );
  const { exited, output } = builtProject(analystFiles()).start(
    ["run", ANALYST, "Which?", "--model", `${provider}/m`],
    env(url),
  );
  expect(await exited, output.stderr).toBe(0);
  expect(output.stdout).toMatch(/The south\.\n$/);
  expect(JSON.stringify(requests[1].body)).toContain("45001");
});

test("one session passes from Gemini to OpenAI to Anthropic with its calls, and each is sent only its own signatures", async () => {
  const store = new InMemoryStore();
  const sent = [];
  for (const provider of ["gemini", "openai", "anthropic"]) {
    const { env, calls, says } = PROVIDERS[provider];
    const { url, requests } = await loopback(calls("t", { n: provider }), says("Done."));
    const model = providerModel(`${provider}/m`, { env: env(url) });
    const agent = modelAgent({ name: "a", model, instruction: "", tools: [tool("t", ({ n }) => `result_of_${n}`)] });
    expect((await runnerOf(agent, store).say("Go", { stream: true })).text).toBe("Done.");
    sent.push(JSON.stringify(requests[1].body).match(/result_of_\w+|signed\w+|c2lnbmVkR2VtaW5p/g));
  }
  expect(sent).toEqual([
    ["c2lnbmVkR2VtaW5p", "result_of_gemini"],
    ["result_of_gemini", "signedOpenAi", "result_of_openai"],
    ["result_of_gemini", "result_of_openai", "signedAnthropic", "result_of_anthropic"],
  ]);
});
