import { expect, test } from "vitest";
import { openPlayground, SPEC, textOf } from "./playground.js";

const FILES = {
  [SPEC]: `version: 1
root: desk
defaults: { model: openai/unused }
state:
  city: { type: string, default: Oslo }
functions:
  slow: { description: Wait long., returns: string }
  quick: { returns: string }
  pay: { returns: string, approval: always }
  rows: { returns: list<integer> }
sandboxes:
  js: { engine: quickjs, functions: [slow, quick] }
agents:
  desk:
    instruction: "Help in {city}."
    tools: [slow, quick, pay, js]
    transfer: [both]
    limits: { result: 1KiB }
    hooks: { before_model: [sign], after_model: [count] }
  both: { description: Works in bulk., parallel: [bulk, aside] }
  aside: { instruction: Muse. }
  bulk: { sequence: [load, each] }
  load: { call: rows, save_as: rows }
  each: { map: { over: rows, as: row, agent: one } }
  one: { call: quick }
`,
  "spec/desk.handlers.ts": `import { setTimeout } from "node:timers/promises";
const usage = { promptTokenCount: 200, cachedContentTokenCount: 50, candidatesTokenCount: 5, totalTokenCount: 205, cost: 0.01 };
export default {
  slow: () => setTimeout(1100, "long ".repeat(1000)),
  quick: () => setTimeout(1, "short"),
  pay: () => "paid",
  rows: () => [...Array(1000).keys()],
  sign: (request) => void (request.systemInstruction += " Signed."),
  count: (response) => ({ ...response, usage }),
};`,
};

const SCRIPT = {
  desk: [
    {
      calls: [
        { call: "slow" },
        { call: "quick" },
        { call: "js", args: { code: "await quick({}); await slow({}); 1" } },
      ],
    },
    { call: "pay" },
    { text: "Paid." },
    { call: "transfer_to_agent", args: { agent_name: "both" } },
  ],
  aside: [{ text: "Mused." }],
};

test("the trace has each call's own time, what each model call was sent, and the totals", async () => {
  const viewport = { width: 1400, height: 1000 };
  const { page, url, log, say, button } = await openPlayground(SCRIPT, { viewport }, FILES);
  await page.getByRole("tab", { name: "Trace" }).click();
  const panel = page.getByRole("tabpanel");
  await textOf(panel).toContain("No turns");
  await say("Pay");
  await button("Approve").click();
  await textOf(log).toContain("Paid.");
  const chart = page.getByRole("region", { name: "Calls over time" });
  const rows = async () =>
    (await chart.locator(".span, summary").allInnerTexts()).map((row) => row.replace(/\s+/g, " "));
  const row = (name: string, unit = "m?s") => expect.stringMatching(new RegExp(`^${name} [\\d.]+ ${unit}$`));
  const [model, slow, quick] = [row("desk model"), row("slow", "s"), row("quick")];
  await expect.poll(rows).toEqual([model, slow, quick, row("js", "s"), quick, slow, model, row("pay"), model]);
  const widths = await chart.locator("path.of-call").evaluateAll((bars) => bars.map((bar) => bar.getBBox().width));
  expect(widths[1]).toBeLessThan(widths[0]);

  await chart.getByRole("button").nth(1).click();
  const dialog = page.getByRole("dialog");
  await textOf(dialog).toMatch(/script.*Tokens in\s+200\s+Cached\s+25%\s+Tokens out\s+5\s+Cost\s+0\.01/s);
  await textOf(dialog).toMatch(/Help in Oslo\..* Signed\.\s+History: 3 messages\s+1\. user\s+Pay\s.*Tools: 5/s);
  const result = await dialog.locator("figure", { hasText: "3. tool" }).first().innerText();
  expect([result.includes("long long"), result.length < 1500]).toEqual([true, true]);
  await dialog.locator("summary", { hasText: "slow" }).click();
  await textOf(dialog).toContain("Wait long.");
  await textOf(dialog).toContain("before it is put in the provider's format");
  await page.setViewportSize({ width: 600, height: 800 });
  await button("Close").click();
  await button("Inspector").click();
  await page.setViewportSize(viewport);

  await say("Now in bulk");
  await expect.poll(rows, { timeout: 40_000 }).toContainEqual(row("each, map of 1,000"));
  await button("Send").waitFor();
  await textOf(panel).toMatch(/Model calls\s+2\s+5\s+Tokens in\s+200\s+800\s/);
  await expect.poll(async () => (await rows()).join("\n")).toMatch(/both › bulk.*\nrows.*\neach, map of 1,000/);
  expect(await rows()).toContainEqual(row("both › aside"));
  const map = chart.locator("summary", { hasText: "map of 1,000" });
  expect(await map.locator("svg").evaluate((bar) => bar.viewBox.baseVal.height)).toBeGreaterThan(1);
  for (const name of ["map of 1,000", "items 900–999", "items 990–999"]) await chart.getByText(name).click();
  await expect.poll(rows).toContainEqual(row("item 999"));
  expect((await rows()).length).toBeLessThan(60);

  await page.getByRole("combobox", { name: "Turn" }).selectOption({ label: "1. Pay" });
  await textOf(panel).toMatch(/Model calls\s+3\s+5\s.*Cost\s+0\.03\s+at least 0\.04/s);

  const session = new URLSearchParams(new URL(page.url()).hash.slice(1)).get("session");
  const first = async () => (await fetch(`${url}/dev/apps/desk/users/local/sessions/${session}/model-calls/0`)).status;
  expect(await first()).toBe(200);
  await fetch(`${url}/apps/desk/users/local/sessions/${session}`, { method: "DELETE" });
  expect(await first()).toBe(404);
});

test("branches within an item, and an agent that is called as a tool, lie beneath what ran them", async () => {
  const spec = `version: 1
root: each
defaults: { model: openai/unused }
state:
  rows: { type: list<integer>, default: [7] }
agents:
  each: { map: { over: rows, as: row, agent: both } }
  both: { parallel: [left, right] }
  left: { instruction: Ask., tools: [clerk] }
  right: { instruction: Muse. }
  clerk: { description: Answers., instruction: Answer. }
`;
  const script = {
    left: [{ call: "clerk", args: { request: "Well?" } }, { text: "Asked." }],
    right: [{ text: "Mused." }],
    clerk: [{ text: "Yes." }],
  };
  const { page, say } = await openPlayground(script, {}, { [SPEC]: spec });
  await say("Go");
  await page.getByRole("tab", { name: "Trace" }).click();
  const paths = () =>
    page.locator(".spans li:not(:has(li))").evaluateAll((leaves) =>
      leaves.map((leaf) => {
        const names = [];
        for (let row = leaf; row; row = row.parentElement.closest("li"))
          names.unshift(row.querySelector(".span-name").textContent);
        return names.join(" / ");
      }),
    );
  const within = async (branch: string) => {
    const start = `each, map of 1 / item 0 / both › ${branch} / `;
    return (await paths()).flatMap((path) => (path.startsWith(start) ? path.slice(start.length) : []));
  };
  await expect
    .poll(async () => [await within("left"), await within("right")], { timeout: 20_000 })
    .toEqual([["left model", "clerk / clerk model", "left model"], ["right model"]]);
});

test("a session's totals keep what an edited turn spent", async () => {
  const { page, log, say, button } = await openPlayground({ desk: [{ text: "Hello." }] }, {}, FILES);
  await page.getByRole("tab", { name: "Trace" }).click();
  await say("Hi");
  await textOf(log).toContain("Hello.");
  await button("Edit message").press("Enter");
  await button("Run again").click();
  const totals = /Model calls\s+1\s+2\s+Tokens in\s+200\s+400\s.*Cost\s+0\.01\s+0\.02/s;
  await textOf(page.getByRole("tabpanel")).toMatch(totals);
  await textOf(page.locator(".chat > .bar")).toContain("410 tokens · cost 0.02");
});

test("a map that fails keeps its size and its name", async () => {
  const spec = `version: 1
root: each
state:
  rows: { type: list<integer>, default: [1, 2, 3] }
functions:
  fail: { returns: string }
agents:
  each: { map: { over: rows, as: row, agent: one, concurrency: 1 } }
  one: { call: fail }
`;
  const handlers = 'export default { fail() { throw new Error("broken"); } };';
  const files = { [SPEC]: spec, "spec/desk.handlers.ts": handlers };
  const { page, say } = await openPlayground({}, {}, files);
  await say("Go");
  await page.getByRole("tab", { name: "Trace" }).click();
  await textOf(page.locator(".spans")).toMatch(/each, map of 3\s+has failure/);
});
