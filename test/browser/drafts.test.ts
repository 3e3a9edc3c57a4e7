import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { heldFiles } from "./held-turns.js";
import { openPlayground, textOf } from "./playground.js";

const HELLO = { desk: [{ text: "Hello." }, { text: "Got it." }] };

function attach(page: Page, name: string) {
  return page.locator("input[type=file]").setInputFiles({ name, mimeType: "text/plain", buffer: Buffer.from("a,b") });
}

function boxOf(page: Page) {
  const read = async () => [
    await page.getByRole("textbox", { name: "Message" }).inputValue(),
    ...(await page.locator(".composer bdi").allInnerTexts()),
  ];
  return expect.poll(read, { timeout: 20_000 });
}

test("each session keeps its text and files through a switch and a reload, until they are sent", async () => {
  const { page, log, say, message, button } = await openPlayground(HELLO, {}, heldFiles());
  await say("First");
  await textOf(log).toContain("Hello.");
  await message.fill("Half a thought");
  await attach(page, "old.txt");
  await button("New session").click();
  await boxOf(page).toEqual([""]);
  await attach(page, "new.txt");
  await message.fill("For a new session");
  await page.reload();
  await boxOf(page).toEqual(["For a new session", "new.txt"]);
  await page.getByRole("button", { name: "First" }).click();
  await boxOf(page).toEqual(["Half a thought", "old.txt"]);
  await message.press("Enter");
  await textOf(log).toMatch(/Half a thought[\s\S]*old\.txt[\s\S]*Got it\./);
  await page.reload();
  await textOf(log).toContain("Got it.");
  await boxOf(page).toEqual([""]);
});

test("a message that is refused comes back, though another session is open by then", async () => {
  const { page, log, say, button } = await openPlayground(HELLO, {}, heldFiles());
  await say("First");
  await textOf(log).toContain("Hello.");
  const asked = new Promise((resolve) => page.route("**/run", resolve));
  await attach(page, "notes.txt");
  await say("Second");
  const route = await asked;
  await button("New session").click();
  await route.fulfill({ status: 503, json: { detail: "busy" } });
  await page.getByRole("button", { name: "First" }).click();
  await boxOf(page).toEqual(["Second", "notes.txt"]);
});

test("a message that waits behind another client's turn comes back at Stop and at a reload", async () => {
  const script = { desk: [{ text: "Hello." }, { call: "work" }] };
  const { page, url, log, say, button } = await openPlayground(script, {}, heldFiles());
  await say("First");
  await button("Delete session").waitFor();
  const sessionId = /session=(.*)/.exec(page.url())[1];
  const newMessage = { parts: [{ text: "From a program" }] };
  await page.request.post(`${url}/run`, { data: { userId: "local", sessionId, newMessage, background: true } });
  await attach(page, "notes.txt");
  await say("Queued");
  await textOf(log).toContain("Queued");
  await button("Stop").click();
  await boxOf(page).toEqual(["Queued", "notes.txt"]);
  await textOf(log).toMatch(/From a program[\s\S]*Running/);
  await button("Stop").click();
  await button("Send").waitFor();

  await page.route("**/run", () => {});
  await button("Send").click();
  await textOf(log).toContain("Queued");
  await page.reload();
  await boxOf(page).toEqual(["Queued", "notes.txt"]);
});

test("a message that arrived does not come back when a reload loses the server's answer", async () => {
  const { page, log, say, message } = await openPlayground(HELLO, {}, heldFiles());
  const stored = new Promise((resolve) => page.route("**/run", (route) => resolve(route.fetch())));
  await say("Once");
  await stored;
  await page.reload();
  await textOf(log).toMatch(/Once[\s\S]*Hello\./);
  expect(await message.inputValue()).toBe("");
});

test("a message that arrived does not come back when Stop overtakes the server's answer", async () => {
  const { page, log, say, message, button } = await openPlayground({ desk: [{ call: "work" }] }, {}, heldFiles());
  const stored = new Promise((resolve) => page.route("**/run", (route) => resolve(route.fetch())));
  await say("Once");
  await stored;
  await button("Stop").click();
  await textOf(log).toMatch(/^Once[\s\S]*This turn was stopped\.\s+Retry$/);
  expect(await message.inputValue()).toBe("");
});

test("a message whose answer is lost leaves the box once the session proves to have it", async () => {
  const { page, log, say } = await openPlayground(HELLO, {}, heldFiles());
  await page.route("**/run", (route) => route.fetch().then(() => route.abort()));
  await attach(page, "notes.txt");
  await say("Once");
  await textOf(log).toMatch(/Once[\s\S]*Hello\.$/);
  await boxOf(page).toEqual([""]);
});
