import type { Locator } from "playwright-core";
import { expect, test } from "vitest";
import { openPlayground, SPEC, textOf } from "./playground.js";

/** Each picture is wider than the last, and the third follows a deletion. */
const PAINTER = {
  [SPEC]:
    "version: 1\nfunctions:\n  draw: { description: Draw. }\nagents:\n  desk: { model: openai/unused, instruction: Help., tools: [draw] }\n",
  "spec/desk.handlers.ts": `let width = 0;
export default {
  async draw(_, { artifacts }) {
    width += 10;
    const data = btoa('<svg xmlns="http://www.w3.org/2000/svg" height="9" width="' + width + '"/>');
    if (width > 20) await artifacts.delete("chart.svg");
    await artifacts.save("chart.svg", { inlineData: { mimeType: "image/svg+xml", data } });
  },
};`,
};

function widthsIn(place: Locator) {
  return expect.poll(() => place.locator("img").evaluateAll((all) => all.map((img) => img.naturalWidth)), {
    timeout: 20_000,
  });
}

test("a version's number that is used again, after an edit or a deletion, shows the new file", async () => {
  const turn = [{ call: "draw" }, { text: "Drawn." }];
  const { page, say, button } = await openPlayground({ desk: [...turn, ...turn] }, {}, PAINTER);
  const panel = page.getByRole("tabpanel");
  await page.getByRole("tab", { name: "Artifacts" }).click();
  await say("Draw");
  await widthsIn(panel).toEqual([10]);
  await button("Edit message").click();
  await button("Run again").click();
  await widthsIn(panel).toEqual([20]);
  await say("Again");
  await widthsIn(panel).toEqual([30]);
});

test("a call that an edit cannot undo stays in the chat, and another tab is told that its message is gone", async () => {
  const script = { desk: [{ call: "refund", args: { amount: 7 } }, { text: "Paid." }] };
  const { page, log, say, button, openTab } = await openPlayground(script);
  await page.locator("[type=file]").setInputFiles({ name: "a.txt", mimeType: "text/plain", buffer: Buffer.from("a") });
  await say("Refund me");
  await page.getByRole("button", { name: /^Approve/ }).click();
  await textOf(log).toContain("Paid.");
  const other = await openTab(page.url());
  await other.button("Edit message").click();

  await button("Edit message").click();
  await page.getByLabel("Your message").fill("Once more");
  await page.getByRole("checkbox").uncheck();
  await button("Run again").click();
  const noted = /still stands[\s\S]*These calls were made.*refund \{"amount":7\} gave[\s\S]*Once more/;
  await textOf(log).toMatch(noted);
  await page.reload();
  await textOf(log).toMatch(noted);

  await other.button("Run again").click();
  await textOf(other.page.getByRole("dialog")).toContain("This message was taken back");
});

test("a damaged image and an empty table are described in words", async () => {
  const { page, log, say } = await openPlayground({ desk: [{ text: "Seen." }] });
  await page.locator("[type=file]").setInputFiles([
    { name: "bad.png", mimeType: "image/png", buffer: Buffer.from("no picture") },
    { name: "empty.csv", mimeType: "text/csv", buffer: Buffer.alloc(0) },
  ]);
  await say("Look");
  await textOf(log).toMatch(/this image is damaged[\s\S]*This file is empty\.[\s\S]*Seen\./);
});
