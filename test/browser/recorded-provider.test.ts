import { expect, test } from "vitest";
import { events, json, loopback } from "../support/loopback.js";
import { chunk } from "../support/openai.js";
import { heldFiles } from "./held-turns.js";
import { openDev, SPEC, textOf } from "./playground.js";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const PICTURE = { name: "dot.png", mimeType: "image/png", buffer: Buffer.from(PIXEL, "base64") };

const REASONS_AND_CALLS = events([
  chunk({ role: "assistant", reasoning_content: "A dot. " }),
  chunk({ reasoning_content: "I should work on it." }),
  chunk({ content: "Let me " }),
  chunk({ content: "look." }),
  chunk({ tool_calls: [{ index: 0, id: "call_1", type: "function", function: { name: "work", arguments: "{" } }] }),
  chunk({ tool_calls: [{ index: 0, function: { arguments: "}" } }] }, "tool_calls"),
]);
const ANSWERS = events([
  chunk({ content: "It is " }),
  chunk({ content: "a dot." }, "stop"),
  { choices: [], usage: { prompt_tokens: 90, completion_tokens: 4, total_tokens: 94 } },
]);
const STALLS = events([chunk({ reasoning_content: "Hm." }), chunk({ content: "Half a sen" })], "stalls");
const REFUSES = json({ error: { message: "the provider said no" } }, 400);

async function openReplaying(...recordings: Parameters<typeof loopback>) {
  const { url, requests } = await loopback(...recordings);
  return { ...(await openDev({ ...heldFiles(url), go: "" }, ["--store", "memory"])), requests };
}

test("shows reasoning and text beside a call, sends an attachment, and saves it all as a test that passes", async () => {
  const { page, project, log, say, button, requests } = await openReplaying(REASONS_AND_CALLS, ANSWERS);
  await page.locator("input[type=file]").setInputFiles(PICTURE);
  await say("What is this?");
  await textOf(log).toMatch(/Reasoning\s+Let me look\.\s+work[\s\S]*90 tokens in, 4 out[\s\S]*It is a dot\./);
  await button("Delete session").waitFor();
  await log.getByText("Reasoning").press("Enter");
  await textOf(log).toContain("A dot. I should work on it.");
  expect(JSON.stringify(requests[0].body.messages)).toContain(`data:image/png;base64,${PIXEL}`);

  await button("Save as test").click();
  await page.getByLabel("Test name").fill("sees");
  await page.keyboard.press("Enter");
  await page.getByText("spec/attachments/sees/dot.png").waitFor();
  expect(project.read(SPEC)).toContain("outcome: succeeded");
  expect(project.adk(["test"]).stdout).toContain("1 passed, 0 failed");
  expect(requests).toHaveLength(2);
});

test("a turn that is stopped in mid-stream, or fails, is retried with its attachment as if for the first time", async () => {
  const { page, log, say, message, button, requests } = await openReplaying(STALLS, REFUSES, ANSWERS);
  await page.locator("input[type=file]").setInputFiles(PICTURE);
  await say("What is this?");
  await textOf(log.locator("[aria-busy=true]")).toContain("Half a sen");
  await message.fill("A draft");
  await message.press("Escape");
  await textOf(log).toMatch(/stopped[\s\S]*Half a sen\s+This turn was stopped\./);
  await button("Retry").press("Enter");
  await textOf(log.getByRole("alert")).toContain("the provider said no");
  await button("Retry").press("Enter");
  await textOf(log).toContain("It is a dot.");
  expect(await log.getByRole("article").count()).toBe(2);
  expect(requests[2].body.messages).toEqual(requests[0].body.messages);
  expect(JSON.stringify(requests[2].body.messages)).toContain(PIXEL);
  expect(await message.inputValue()).toBe("A draft");
});
