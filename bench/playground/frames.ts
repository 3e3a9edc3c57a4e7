import { equal } from "node:assert/strict";
import type { Page } from "playwright-core";
import { LAST_WORD, type REPLIES } from "./streaming-model.js";

const TYPED = "Which region sold most in May, and by how much?";

/** The longest time between two of the page's frames during `work`, by the page's own clock. */
async function longestFrame(page: Page, work: () => Promise<unknown>): Promise<number> {
  await page.evaluate(`{
    const watch = (globalThis.watch = { longest: 0 });
    let last;
    requestAnimationFrame(function look() {
      const now = performance.now();
      watch.longest = Math.max(watch.longest, now - (last ?? now));
      last = now;
      if (watch.done) watch.done(watch.longest);
      else requestAnimationFrame(look);
    });
  }`);
  await work();
  return page.evaluate<number>("new Promise((done) => requestAnimationFrame(() => (watch.done = done)))");
}

export async function whileTyping(page: Page): Promise<number> {
  const box = page.locator("#message");
  await box.fill("");
  const longest = await longestFrame(page, () => page.keyboard.type(TYPED, { delay: 15 }));
  equal(await box.inputValue(), TYPED);
  return longest;
}

/** From sending a message until its reply is whole and its turn has ended. */
export async function whileStreaming(page: Page, reply: keyof typeof REPLIES): Promise<number> {
  await page.locator("#message").fill(reply);
  const isOver = `new Promise(function look(done) {
    const text = [...document.querySelectorAll("article:last-of-type .markdown")].at(-1)?.lastChild?.textContent;
    const hasEnded = text?.endsWith("${LAST_WORD}") && document.querySelector('[aria-label="Send"]');
    if (hasEnded) done();
    else if (document.querySelector('[role="log"] [role="alert"]')) done(Promise.reject(new Error("the turn failed")));
    else setTimeout(look, 100, done);
  })`;
  return longestFrame(page, async () => {
    await page.keyboard.press("Enter");
    await page.evaluate(isOver);
  });
}
