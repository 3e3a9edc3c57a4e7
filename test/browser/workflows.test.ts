import { expect, test } from "vitest";
import { openPlayground, SPEC, textOf } from "./playground.js";

const FILES = {
  [SPEC]: `version: 1
root: review
defaults: { model: openai/unused }
functions:
  list_claims: { returns: list<string> }
  pay: { params: { id: string }, returns: string, approval: always }
agents:
  review: { sequence: [load, each] }
  load: { call: list_claims, save_as: claims }
  each: { map: { over: claims, as: claim, agent: settle } }
  settle: { sequence: [judge, decide] }
  judge: { instruction: "Judge {claim}.", output: { enum: [good, doubtful] }, save_as: verdict }
  decide: { switch: { by: verdict, cases: { good: payer, doubtful: refer } } }
  payer: { call: pay, args: { id: claim } }
  refer: { instruction: Refer it. }
`,
  "spec/desk.handlers.ts": 'export default { list_claims: () => ["A", "B"], pay: ({ id }) => "paid " + id };',
};

test("a workflow is drawn, its items are told apart, and a step's call is approved", async () => {
  const script = { judge: [{ text: '"good"' }, { text: '"doubtful"' }], refer: [{ text: "Referred." }] };
  const { page, log, say, button } = await openPlayground(script, { viewport: { width: 1400, height: 1200 } }, FILES);
  await say("Review");
  await textOf(log).toMatch(/item 0.*item 1/s);
  await button("Approve").click();
  await textOf(log).toContain("paid A");
  expect(await page.locator(".graph .caption").allTextContents()).toEqual(
    expect.arrayContaining(["call list_claims", "map over claims", "switch by verdict"]),
  );
  expect(await page.locator(".graph .arrow text").allTextContents()).toEqual(
    expect.arrayContaining(["good", "doubtful"]),
  );
});
