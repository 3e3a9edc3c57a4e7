import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { heldFiles } from "./held-turns.js";
import { openDev, openPlayground, SPEC, textOf } from "./playground.js";

const COUNTER = {
  [SPEC]: `version: 1
state:
  "user:visits": { type: integer, default: 0 }
functions:
  visit: { description: Count a visit., returns: integer }
agents:
  desk: { model: openai/unused, instruction: Help., tools: [visit] }
`,
  "spec/desk.handlers.ts": `export default {
  visit: (_, { state }) => (state.update("user:visits", (count) => count + 1), state.get("user:visits")),
};`,
};

/** Pastes or drops a file, with this text beside it. Resolves to whether the browser goes on to do as it usually does. */
function transfer(page: Page, type: "paste" | "drop", name: string, text = "") {
  return page.locator(type === "paste" ? "#message" : "[role=log]").evaluate(
    (target, [type, name, text]) => {
      const data = new DataTransfer();
      data.items.add(new File(["x"], name));
      data.setData("text/plain", text);
      const init = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
      return target.dispatchEvent(type === "paste" ? new ClipboardEvent(type, init) : new DragEvent(type, init));
    },
    [type, name, text],
  );
}

test("a double click sends once, pasted cells stay text, and a file is attached wherever it is dropped", async () => {
  const script = { desk: [{ call: "work" }, { text: "Done." }] };
  const { page, project, log, message, button } = await openPlayground(script, {}, heldFiles());
  await message.fill("שלום world");
  expect(await message.evaluate((box) => getComputedStyle(box).direction)).toBe("rtl");
  await button("Send").dblclick({ delay: 50 });
  await textOf(log).toContain("Running");
  project.write({ go: "" });
  await textOf(log).toContain("Done.");
  expect(await log.getByRole("article", { name: "You" }).count()).toBe(1);

  expect(await transfer(page, "paste", "image.png", "a\tb")).toBe(true);
  expect(await transfer(page, "paste", "shot.png")).toBe(false);
  expect(await transfer(page, "paste", "copied.pdf", "/home/me/copied.pdf")).toBe(false);
  expect(await transfer(page, "drop", "dropped.txt")).toBe(false);
  const attached = () => page.locator(".composer bdi").allInnerTexts();
  await expect.poll(attached).toEqual(["shot.png", "copied.pdf", "dropped.txt"]);
});

test("an edit runs again from its message, with the files and the script's place, and leaves the draft", async () => {
  const script = { desk: ["First.", "Second.", "Third."].map((text) => ({ text })) };
  const { page, log, say, message, button } = await openPlayground(script);
  await say("One");
  await textOf(log).toContain("First.");
  const files = ["kept.txt", "left.txt"].map((name) => ({ name, mimeType: "text/plain", buffer: Buffer.from(name) }));
  await page.locator("input[type=file]").setInputFiles(files);
  await say("Two");
  await textOf(log).toContain("Second.");
  await say("Three");
  await textOf(log).toContain("Third.");
  await button("Delete session").waitFor();
  await message.fill("A draft");

  await button("Edit message").nth(1).press("Enter");
  const edited = page.getByLabel("Your message");
  expect(await edited.inputValue()).toBe("Two");
  await edited.fill("Two, mended");
  await page.reload();
  await button("Edit message").nth(1).press("Enter");
  await page.getByRole("checkbox", { name: "left.txt" }).press("Space");
  await page.route("**/run", (route) => route.fulfill({ status: 503, json: { detail: "busy" } }), { times: 1 });
  await edited.press("Enter");
  await textOf(page.getByRole("dialog")).toContain("busy");
  await textOf(log).toContain("Third.");
  await edited.press("Enter");
  await textOf(log).toMatch(/First\.\s+Two, mended[\s\S]*Second\.$/);
  expect(await log.innerText()).not.toMatch(/Three|left\.txt/);
  const kept = await log.getByRole("link", { name: "Download kept.txt" }).evaluate((link) => link.href);
  expect(await (await page.request.get(kept)).text()).toBe("kept.txt");
  expect(await message.inputValue()).toBe("A draft");
  await expect.poll(() => page.evaluate(() => document.activeElement.id)).toBe("message");
});

test("a new session shows the user's state and can reset it, and any browser lists sessions by their first message", async () => {
  const script = { desk: [{ call: "visit" }, { echo: true }] };
  const { page, log, say, button } = await openPlayground(script, {}, COUNTER);
  await say("Count me");
  await textOf(log).toContain('"result":1');
  await button("New session").click();
  await page.evaluate(() => localStorage.clear());
  await page.reload();
  await page.getByRole("button", { name: "Count me" }).click();
  await button("Delete session").click();
  await button("Delete").click();
  await page.getByText("None yet.").waitFor();

  await page.getByRole("tab", { name: "State" }).click();
  await textOf(page.getByRole("tabpanel")).toMatch(/user:visits\s+1/);
  await button("Edit state").click();
  await page.getByRole("dialog").getByLabel("user:visits").fill("0");
  await button("Save state").click();
  await page.getByRole("button", { name: "No message yet" }).waitFor();
  await say("Again");
  await textOf(log).toContain('"result":1');
});

test("a missing key comes with what to do about it", async () => {
  const spec = `version: 1
models:
  keyed: { provider: openai, name: m, base_url: "http://127.0.0.1/unused", api_key_env: NO_SUCH_KEY }
agents:
  desk: { model: keyed, instruction: Help. }
`;
  const { log, say } = await openDev({ [SPEC]: spec }, ["--store", "memory"]);
  await say("Hi");
  await textOf(log).toMatch(/set NO_SUCH_KEY[\s\S]*start adk-gen dev again[\s\S]*--script/);
});
