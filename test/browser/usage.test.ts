import { expect, test } from "vitest";
import { openPlayground, SPEC, textOf } from "./playground.js";

const SOURCES = [
  { url: "https://example.com/?a=1&copy=2", title: "<b>Tides</b>" },
  { url: "javascript:void 0", title: "Odd" },
];

const FILES = {
  [SPEC]:
    "version: 1\nagents:\n  desk: { model: openai/unused, instruction: Help., tools: [web_search], hooks: { after_model: [found] } }\n",
  "spec/desk.handlers.ts": `const usage = { promptTokenCount: 95, candidatesTokenCount: 5, totalTokenCount: 100, cost: 0.0125 };
export default { found: (response) => ({ ...response, usage, sources: ${JSON.stringify(SOURCES)} }) };`,
};

test("shows each reply's cost and the session's, and links only to sources on the web", async () => {
  const { page, log, say } = await openPlayground({ desk: [{ text: "At noon." }, { text: "At six." }] }, {}, FILES);
  await say("High tide?");
  await textOf(log).toMatch(
    /script · 95 tokens in, 5 out · cost 0\.0125\s+At noon\.\s+Source: <b>Tides<\/b>\s+Source: Odd \(javascript:void 0\)/,
  );
  expect(await log.getByRole("link").evaluateAll((links) => links.map((link) => link.getAttribute("href")))).toEqual([
    SOURCES[0].url,
  ]);
  await page.reload();
  await textOf(log).toContain("At noon.");
  await say("Low tide?");
  await textOf(page.locator(".chat > .bar")).toContain("200 tokens · cost 0.025");
});
