import { join } from "node:path";
import axe from "axe-core";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { openPlayground, SPEC, textOf } from "./playground.js";

const WIDE = { width: 1300, height: 900 };
const NARROW = { width: 390, height: 800 };
const LOOKS = [
  ["light", WIDE],
  ["dark", NARROW],
  ["dark", WIDE],
] as const;

const REPLY = `# Sales\n\nSee [the report](https://example.com).\n\n| Region | Sold |\n| --- | --- |\n| North | 4 |

\`\`\`python\nprint("${"a long line ".repeat(20)}")  # A comment\n\`\`\``;

const SCRIPT = {
  desk: [
    {
      call: "python",
      args: { code: 'open("/artifacts/sales.csv", "w").write("region,sold\\nNorth,4")\nprint(1)\n1 / 0' },
    },
    {
      calls: [
        { call: "chart", args: { colour: "teal" } },
        { call: "refund", args: { amount: 20 } },
      ],
    },
    { text: REPLY },
  ],
};

async function seriousFaults(page: Page) {
  const { violations } = await page.evaluate(() => globalThis.axe.run({ resultTypes: ["violations"] }));
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) =>
      nodes.map(({ html, failureSummary }) => `${id}: ${html.slice(0, 120)} ${failureSummary}`),
    );
}

/** What looks as if it can be used, and is reached neither by Tab nor by an arrow key from a control that Tab reaches. */
async function unreached(page: Page) {
  const found = await page.evaluateHandle(() => {
    const within = document.querySelector("dialog[open]") ?? document.body;
    const isPointed = (node) => node && getComputedStyle(node).cursor === "pointer";
    const controls = [...within.querySelectorAll("*")].filter(
      (node) =>
        (node.matches("button, a[href], input, select, textarea, summary") ||
          (isPointed(node) && !isPointed(node.parentElement))) &&
        node.checkVisibility({ visibilityProperty: true }) &&
        !node.matches(":disabled"),
    );
    const left = new Set(controls);
    const onFocus = ({ target }) => {
      left.delete(target);
      // The test of keys moves within these two groups.
      for (const other of target.closest('[role="tablist"], .sessions ul')?.querySelectorAll("button") ?? [])
        left.delete(other);
    };
    onFocus({ target: document.activeElement });
    addEventListener("focusin", onFocus);
    return { left, count: controls.length };
  });
  const count = await found.evaluate(({ count }) => count);
  for (let step = 0; step < count + 15 && (await found.evaluate(({ left }) => left.size)); step++)
    await page.keyboard.press("Tab");
  // Tabbing to the end of the chat takes away the button that leads there.
  return found.evaluate(({ left }) =>
    [...left].filter((node) => node.isConnected).map((node) => node.outerHTML.slice(0, 120)),
  );
}

/** With SCREENSHOTS set to a folder, each state is also saved there. */
async function check(page: Page, state: string, pane = "Chat") {
  for (const [colorScheme, size] of LOOKS) {
    const name = `${state}, ${colorScheme}, ${size.width}`;
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize(size);
    const choice = page.locator(".panes button", { hasText: pane });
    if (size === NARROW) await choice.dispatchEvent("click");
    if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`) });
    expect.soft(await seriousFaults(page), name).toEqual([]);
    expect.soft(await page.evaluate(() => document.documentElement.scrollWidth), name).toBe(size.width);
  }
  expect.soft(await unreached(page), state).toEqual([]);
}

test("each state passes axe and fits, in both themes and at 390 px, and Tab reaches each control", async () => {
  const { page, project, log, say, button } = await openPlayground(SCRIPT, { viewport: WIDE });
  await page.evaluate(axe.source);
  const tab = (name: string) => page.getByRole("tab", { name }).press("Enter");
  const checkDialog = async (state: string, opener = button(state), pane = "Chat") => {
    await opener.press("Enter");
    await page.getByRole("dialog").waitFor();
    await page.getByRole("dialog").getByRole("status").waitFor({ state: "hidden" });
    await check(page, state, pane);
    await page.keyboard.press("Escape");
    await page.getByRole("dialog").waitFor({ state: "detached" });
  };
  await check(page, "new session");
  await checkDialog("Keyboard shortcuts");
  await checkDialog("Enlarge the picture and grants", undefined, "Inspector");

  await page
    .locator("input[type=file]")
    .setInputFiles({ name: "notes.txt", mimeType: "text/plain", buffer: Buffer.from("Hi") });
  await say("Refund the order");
  await button("Approve").waitFor();
  await check(page, "approval");
  await button("Approve").press("Enter");
  await textOf(log).toContain("See the report");
  await button("Send").waitFor();
  await check(page, "reply");
  for (const name of ["Save as test", "Edit message", "Delete session"]) await checkDialog(name);
  for (const [name, shown] of [
    ["Agents", "Grants"],
    ["State", "Changes"],
    ["Artifacts", "North"],
    ["Trace", "failed"],
  ]) {
    await tab(name);
    await textOf(page.getByRole("tabpanel")).toContain(shown);
    await check(page, name, "Inspector");
    if (name === "State") await checkDialog("Edit state", undefined, "Inspector");
  }
  await checkDialog("model call", page.getByRole("button", { name: "desk model" }).last(), "Inspector");

  await say("And again");
  await log.getByRole("alert").waitFor();
  project.edit(SPEC, "[python, refund", "[pyton, refund");
  await page.getByText("Build failed").first().waitFor();
  await check(page, "failures");
  await check(page, "sessions", "Sessions");

  await page.getByRole("combobox", { name: "App" }).selectOption("slow");
  await button("Set state").press("Enter");
  await page.getByLabel("customer").fill("Acme");
  await page.getByLabel("seats").fill("abc");
  await page.keyboard.press("Enter");
  await page.getByRole("dialog").getByRole("alert").waitFor();
  await check(page, "refused state");
  await page.getByLabel("seats").fill("3");
  await page.keyboard.press("Enter");
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await say("Hi");
  await textOf(log).toContain("Hello, Acme");
  await check(page, "streaming");
}, 240_000);

test("the keys alone move among tabs and sessions, open a model call, and give the focus back", async () => {
  const { page, log, say, message, button } = await openPlayground({ desk: [{ text: "Hello." }] }, { viewport: WIDE });
  const { keyboard } = page;
  const tabTo = async (control) => {
    await control.waitFor();
    for (let step = 0; step < 60; step++) {
      if (await control.evaluate((node) => node === document.activeElement)) return;
      await keyboard.press("Tab");
    }
    throw new Error(`Tab does not reach ${control}`);
  };
  for (const text of ["First", "Second"]) {
    await keyboard.press("Alt+n");
    await page.getByText("Talk to desk").waitFor();
    await say(text);
    await textOf(log).toContain("Hello.");
  }
  await tabTo(page.getByRole("navigation", { name: "Sessions" }).getByRole("button", { name: "Second" }));
  await keyboard.press("ArrowDown");
  await keyboard.press("Enter");
  await textOf(log).toContain("First");

  await tabTo(button("Zoom in"));
  const width = () => page.locator(".port svg").evaluate(({ clientWidth }) => clientWidth);
  const before = await width();
  await keyboard.press("Space");
  await expect.poll(width).toBeGreaterThan(before);
  await tabTo(page.getByRole("tab", { name: "Agents" }));
  await keyboard.press("End");
  const call = page.getByRole("button", { name: "desk model" });
  await tabTo(call);
  await keyboard.press("Enter");
  await textOf(page.getByRole("dialog")).toMatch(/1\. user\s+First/);
  await keyboard.press("Escape");
  await call.and(page.locator(":focus")).waitFor();
  await keyboard.press("/");
  await message.and(page.locator(":focus")).waitFor();
});
