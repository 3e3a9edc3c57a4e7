import { expect, test } from "vitest";
import { openPlayground, SPEC, textOf } from "./playground.js";

const HELLO = { desk: [{ text: "Hello there." }] };

test("shows Python's code, output and traceback, counts tokens, and marks the agent that took over", async () => {
  const { page, log, say } = await openPlayground({
    desk: [
      { call: "python", args: { code: "print(6 * 7)\n1 / 0" } },
      { call: "transfer_to_agent", args: { agent_name: "billing" } },
    ],
    billing: [{ text: "Billing **here**." }],
  });
  await textOf(page.getByRole("tabpanel")).toContain("Python in python");
  expect(await page.locator(".node.active title").allTextContents()).toEqual(["desk"]);
  await say("Divide");
  await textOf(log).toMatch(/1,200 tokens in, 5 out\s+Billing here\./);
  await textOf(log).toMatch(
    /\d m?s\s+Failed[\s\S]*print\(6 \* 7\)\n1 \/ 0\s+Printed\s+42\s+Traceback[\s\S]*ZeroDivisionError/,
  );
  expect(await page.locator(".node.active title").allTextContents()).toEqual(["billing"]);
});

test("approves one call and denies another from the keyboard, after a reload, and shows the change of state", async () => {
  const calls = [20, 300].map((amount) => ({ call: "refund", args: { amount } }));
  const { page, log, button } = await openPlayground({ desk: [{ calls }, { text: "Settled." }] });
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await page.keyboard.type("Refund both\n");
  await button("Approve").first().waitFor();
  await page.reload();
  await button("Approve").first().waitFor();
  await press("Alt+a", "Tab", "Enter", "Tab", "Tab", "Enter");
  await textOf(log).toMatch(/amount: 20[\s\S]*Approved[\s\S]*amount: 300\s+Denied[\s\S]*Settled/);
  await press("Tab", "Tab", "Tab", "ArrowRight");
  await textOf(page.getByRole("tabpanel", { name: "State" })).toMatch(/refunded\s+20\s+Changes[\s\S]*desk/);
});

test("asks for required state, streams text, and stops a turn", async () => {
  const { page, project, log, say, message, button } = await openPlayground(HELLO);
  await page.getByRole("combobox", { name: "App" }).selectOption("slow");
  await page.getByText("Talk to slow").waitFor();
  await say("Hi");
  await page.getByLabel("customer").fill("Acme");
  await page.getByLabel("seats").fill("1.5");
  await button("Save state").click();
  await textOf(page.getByRole("dialog").getByRole("alert")).toContain("seats");
  await page.getByLabel("seats").fill("2");
  await button("Save state").click();
  await page.getByRole("dialog").waitFor({ state: "detached" });
  expect(await message.inputValue()).toBe("Hi");
  await message.press("Enter");
  await textOf(log).toContain("Hello, Acme");
  await message.press("Escape");
  await textOf(log).toContain("This turn was stopped.");
  await say("Again");
  await textOf(log).toMatch(/Again[\s\S]*Hello, Acme/);
  project.write({ go: "" });
  await textOf(log).toMatch(/\d m?s\s+Hello, and goodbye\.$/);
});

test("model text is never HTML, and loads no image", async () => {
  const text =
    '<b>bold</b> <img src="/one.png"> ![two](/two.png) [go](javascript:void(0)) 1 &lt; 2 & `&lt;`\n\n- **item**';
  const { log, say } = await openPlayground({ desk: [{ text }] });
  await say("<i>Hi</i>");
  await textOf(log).toContain(
    '<b>bold</b> <img src="/one.png"> [image: two] (/two.png) go (javascript:void(0)) 1 < 2 & &lt;',
  );
  expect(await log.locator("b, i, img, a").count()).toBe(0);
  expect(await log.locator("li strong").innerText()).toBe("item");
});

test("shows each version of an image artifact", async () => {
  const charts = ["red", "blue"].map((colour) => ({ call: "chart", args: { colour } }));
  const { page, log, say } = await openPlayground({ desk: [...charts, { text: "Drawn." }] });
  await page.getByRole("tab", { name: "Artifacts" }).click();
  await textOf(page.getByRole("tabpanel")).toContain("No artifacts");
  await say("Draw");
  await textOf(log).toMatch(/Saved charts\/sales.svg as version 1[\s\S]*Drawn/);
  const image = page.getByRole("img", { name: "charts/sales.svg" });
  const drawing = expect.poll(() => image.evaluate(async (img) => img.naturalWidth && (await fetch(img.src)).text()));
  await drawing.toContain("blue");
  await page.getByLabel("Version of").selectOption("0");
  await drawing.toContain("red");
});

test("shows a build error at its line while the last good build answers", async () => {
  const { page, project, log, say } = await openPlayground(HELLO);
  const problems = page.getByRole("region", { name: "Build problems" });
  project.edit(SPEC, "[python, refund", "[pyton, refund");
  await textOf(problems).toContain(`${SPEC}:12:39`);
  expect(await problems.locator("mark").allInnerTexts()).toContain("pyton");
  await say("Hi");
  await textOf(log).toContain("Hello there.");
  project.edit(SPEC, "pyton", "python");
  await problems.waitFor({ state: "detached" });
});

test("saves a conversation as a test that passes", async () => {
  const { page, project, say, button } = await openPlayground(HELLO);
  await say("Hi");
  await button("Save as test").click();
  await page.getByLabel("Test name").fill("greets a visitor");
  await page.keyboard.press("Enter");
  await page.getByText(`Saved in ${SPEC}`).waitFor();
  const { status, stdout } = project.build().adk(["test", SPEC]);
  expect({ status, stdout }).toEqual({ status: 0, stdout: expect.stringContaining("greets a visitor") });
});

test("switches and deletes sessions in a narrow window", async () => {
  const { page, log, say, button } = await openPlayground(HELLO, { viewport: { width: 360, height: 700 } });
  await say("First question");
  await button("Delete session").waitFor();
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  await page.keyboard.press("Alt+n");
  await textOf(log).toContain("Talk to desk");
  await button("Sessions").click();
  await page.getByRole("button", { name: "First question" }).click();
  await textOf(log).toContain("Hello there.");
  await button("Delete session").click();
  await button("Delete").click();
  await textOf(log).toContain("Talk to desk");
  await button("Sessions").click();
  await page.getByText("None yet.").waitFor();
});

test("reports a failed turn, and gives a message back when the server is gone", async () => {
  const { page, server, log, say, message } = await openPlayground({ desk: [{ text: "Once." }] });
  await say("One");
  await page.getByLabel("Delete session").waitFor();
  await say("Two");
  await textOf(log.getByRole("alert")).toMatch(/script|failed/);
  server.child.kill("SIGKILL");
  await page.getByText("The server is not answering").waitFor();
  await say("Three");
  await expect.poll(() => message.inputValue()).toBe("Three");
});

test("keeps a failure's reason and a stopped reply after a reload", async () => {
  const { page, url, log, say, message } = await openPlayground({ desk: [{ text: "Once." }] });
  await say("One");
  await page.getByLabel("Delete session").waitFor();
  await say("Two");
  await textOf(log.getByRole("alert")).toContain("script");
  await page.reload();
  await textOf(log.getByRole("alert")).toContain("script");
  expect(await log.getByRole("article").count()).toBe(4);

  await page.request.post(`${url}/apps/slow/users/local/sessions/s`, { data: { customer: "Acme", seats: 1 } });
  await page.goto(`${url}/#app=slow&session=s`);
  await page.reload();
  await textOf(log).toContain("Acme");
  await say("Hi");
  await textOf(log).toContain("Hello, Acme");
  await message.press("Escape");
  await textOf(log).toContain("This turn was stopped.");
  expect(await log.innerText()).not.toContain("cancelled");
  await page.reload();
  await textOf(log).toMatch(/slow\s+stopped.*\s+Hello, Acme\s+This turn was stopped\.\s+Retry$/);
});

test("marks an unfinished reply, notes a compaction, and draws no blank entry", async () => {
  const { page, url, log } = await openPlayground(HELLO);
  const said = (text) => ({ role: "model", parts: [{ text }] });
  const events = [
    { customMetadata: { compaction: { request: 0, steps: [{ kind: "replace", from: 0, before: 1, text: "" }] } } },
    { content: said("Cut sh"), turnComplete: false, finishReason: "MAX_TOKENS" },
    { content: said("Los"), turnComplete: false, interrupted: true },
    { content: said(""), turnComplete: false, interrupted: true },
    { turnComplete: false, usageMetadata: { totalTokenCount: 3 } },
  ].map((event, id) => ({
    id,
    author: "desk",
    timestamp: 1,
    actions: { stateDelta: {}, artifactDelta: {} },
    ...event,
  }));
  await page.route("**/sessions/s", (route) => route.fulfill({ json: { id: "s", state: {}, events } }));
  await page.goto(`${url}/#app=desk&session=s`);
  await textOf(log).toContain("Los");
  expect(await log.getByRole("article").allInnerTexts()).toEqual([
    expect.stringMatching(/^\s*Condensed earlier messages for desk$/),
    expect.stringMatching(/unfinished · MAX_TOKENS.*Cut sh$/s),
    expect.stringMatching(/unfinished.*Los$/s),
  ]);
});

test("opens a session of 2,000 events at its end, and draws earlier ones on request", async () => {
  const { page, url, log } = await openPlayground(HELLO);
  const events = Array.from({ length: 2000 }, (_, index) => ({
    author: index % 2 ? "desk" : "user",
    content: { parts: [{ text: `Line ${index}.` }] },
  }));
  await page.request.post(`${url}/apps/desk/users/local/sessions`, { data: { sessionId: "long", events } });
  await page.goto(`${url}/#app=desk&session=long`);
  await textOf(log).toContain("Line 1999.");
  const last = await log.getByText("Line 1999.").boundingBox();
  expect(last?.y).toBeLessThan(page.viewportSize().height);
  expect(await log.getByRole("article").count()).toBe(100);
  await page.getByRole("button", { name: "Show earlier" }).click();
  await textOf(log).toContain("Line 1800.");
});

test("shows no turn that a rewind has taken back", async () => {
  const { page, log, say } = await openPlayground({ desk: [{ text: "Kept." }, { text: "Taken back." }] });
  await say("One");
  await textOf(log).toContain("Kept.");
  await say("Two");
  await textOf(log).toContain("Taken back.");
  const sessions = new URL("/apps/desk/users/local/sessions", page.url()).href;
  const [{ id }] = await (await page.request.get(sessions)).json();
  const { events } = await (await page.request.get(`${sessions}/${id}`)).json();
  await page.request.post(`${sessions}/${id}/rewind`, { data: { rewindBeforeInvocationId: events[2].invocationId } });
  await page.reload();
  await textOf(log).toMatch(/One[\s\S]*Kept\.$/);
});
