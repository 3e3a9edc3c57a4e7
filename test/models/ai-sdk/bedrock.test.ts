import { aiSdkModel, modelAgent } from "adk-gen";
import { expect, test } from "vitest";
import { runnerOf, tool } from "../../support/agents.js";
import { bedrock, signatureOf } from "../../support/ai-sdk/bedrock.js";
import { packagedModel } from "../../support/ai-sdk/providers.js";
import { answered } from "../../support/histories.js";
import { generate } from "../../support/loopback.js";

const tools = [{ name: "look", description: "Looks.", parameters: { type: "object" } } as const];
const thinking = { thought: "Hm.", calls: [{ name: "look" }] };

test.each([false, true])("a signature goes back to its own model, and to no other (stream: %s)", async (stream) => {
  const { model, url, requests } = await packagedModel("bedrock", thinking, { text: "A" }, { text: "B" });
  const { whole } = await generate(aiSdkModel(model), { tools }, stream);
  const contents = answered("Go", whole, [{}]);
  await generate(aiSdkModel(model), { tools, contents });
  await generate(aiSdkModel(bedrock.create(url, "us.amazon.nova-pro-v1:0")), { tools, contents });
  expect(requests[1].body.messages[1].content[0]).toEqual({
    reasoningContent: { reasoningText: { text: "Hm.", signature: signatureOf("Hm.") } },
  });
  expect(requests[2].body.messages[1].content).toEqual([{ toolUse: expect.objectContaining({ name: "look" }) }]);
});

test("a signature that is no longer taken is left out, and the run goes on", async () => {
  const stale = bedrock.error(400, "Invalid `signature` in `thinking` block");
  const answers = [thinking, stale, { text: "The message alone is taken." }, stale, { text: "Done." }];
  const { model, requests } = await packagedModel("bedrock", ...answers);
  const runner = runnerOf(modelAgent({ name: "a", model, instruction: "", tools: [tool("look", () => 1)] }));
  expect((await runner.say("Go")).text).toBe("Done.");
  expect(JSON.stringify(requests[4].body)).not.toContain("signature");
});

test.each([false, true])("a setting that the provider leaves out is an error (stream: %s)", async (stream) => {
  const { model } = await packagedModel("bedrock", { text: "Hi." });
  const runner = runnerOf(modelAgent({ name: "a", model, instruction: "", settings: { seed: 1 } }));
  await expect(runner.say("Go", { stream })).rejects.toMatchObject({
    kind: "config",
    message: expect.stringContaining("does not support seed"),
  });
  const counted = (await runner.events()).flatMap(({ usageMetadata }) => usageMetadata?.totalTokenCount ?? []);
  expect(counted).toEqual(stream ? [] : [107]);
});

test("a provider option that the provider leaves out is an error", async () => {
  const { url } = await packagedModel("bedrock", { text: "Hi." });
  const providerOptions = { bedrock: { reasoningConfig: { type: "enabled", budgetTokens: 2000 } } };
  const model = aiSdkModel(bedrock.create(url, "us.amazon.nova-pro-v1:0"), { providerOptions });
  await expect(generate(model)).rejects.toThrow("does not support budgetTokens");
});

test("an agent's provider options are laid over the model's, and its effort becomes the provider's", async () => {
  const { model, requests } = await packagedModel("bedrock", { text: "Hi." });
  const fields = (additionalModelRequestFields) => ({ bedrock: { additionalModelRequestFields } });
  const config = { reasoningEffort: "low", providerOptions: fields({ b: 2 }) };
  await generate(aiSdkModel(model, { providerOptions: fields({ a: 1, b: 1 }) }), { config });
  expect(requests[0].body.additionalModelRequestFields).toMatchObject({ a: 1, b: 2, thinking: { type: "enabled" } });
});

test.each([
  ["guardrail_intervened", "SAFETY"],
  ["malformed_tool_use", "MALFORMED_FUNCTION_CALL"],
  ["model_context_window_exceeded", "MAX_TOKENS"],
  ["stop_sequence", "STOP"],
  ["something_new", "OTHER"],
])("the reason %s is %s", async (reason, finishReason) => {
  const { model } = await packagedModel("bedrock", { text: "So", reason });
  expect((await generate(aiSdkModel(model), {}, true)).whole).toMatchObject({ finishReason });
});

test("a model that takes neither a stream nor a system message is asked without them", async () => {
  const refusals = ["tool use in streaming mode", "system messages"].map((what) =>
    bedrock.error(400, `This model doesn't support ${what}.`),
  );
  const { model, requests } = await packagedModel("bedrock", ...refusals, { text: "Hi." });
  const { whole } = await generate(aiSdkModel(model), { tools, systemInstruction: "Help." }, true);
  expect([whole.content.parts, bedrock.isStream(requests[2])]).toEqual([[{ text: "Hi." }], false]);
  expect(requests[2].body.messages[0].content).toEqual([{ text: "Help." }, { text: "Hi" }]);
});
