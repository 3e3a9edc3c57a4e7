import { expect, test } from "vitest";
import { heldFiles, openStreaming } from "./held-turns.js";
import { openDev, openPlayground, SPEC, textOf } from "./playground.js";

const WORK = { desk: [{ call: "work" }, { text: "All done." }] };

test("streamed text goes on through a reload, a switch of session, a closed tab and a new build", async () => {
  const { page, project, log, say, button, reply, requests, openTab } = await openStreaming();
  await say("Count");
  const { write, end } = await reply(0);
  write("One");
  await textOf(log).toMatch(/^Count\s+desk\s+One$/);
  await page.reload();
  write(" two");
  await textOf(log).toMatch(/^Count\s+desk\s+One two$/);

  await button("New session").click();
  await textOf(log).toContain("Talk to desk");
  write(" three");
  await page.getByRole("button", { name: "Count" }).click();
  await textOf(log).toMatch(/^Count\s+desk\s+One two three$/);

  project.edit(SPEC, "Help.", "Be brief.");
  await page.getByText("Build 2").waitFor();
  const address = page.url();
  await page.close();
  write(" four");
  const next = await openTab(address);
  await textOf(next.log).toMatch(/^Count\s+desk\s+One two three four$/);
  end(" five.");
  await next.button("Send").waitFor();
  await textOf(next.log).toMatch(/^Count\s+desk\s.*\s+One two three four five\.$/);
  await textOf(next.page.locator(".chat > .bar")).toContain("2 events");

  await next.say("Again");
  await reply(1);
  expect(requests.map(({ body }) => /Help\.|Be brief\./.exec(body.messages[0].content)?.[0])).toEqual([
    "Help.",
    "Be brief.",
  ]);
});

test("a call runs once through a reload, and its turn is saved as a test that passes", async () => {
  const { page, project, log, say, button } = await openPlayground(WORK, {}, heldFiles());
  await say("Work");
  await textOf(log).toContain("Running");
  await page.reload();
  await textOf(log).toContain("Running");
  project.write({ go: "" });
  await textOf(log).toMatch(/Done[\s\S]*All done\.$/);
  expect(await log.getByRole("article").count()).toBe(3);
  expect(project.read("calls.txt")).toBe("work\n");
  await button("Save as test").click();
  await page.getByLabel("Test name").fill("works");
  await page.keyboard.press("Enter");
  await page.getByText(`Saved in ${SPEC}`).waitFor();
  expect(project.build().adk(["test", SPEC]).status).toBe(0);
});

test("a tab follows a turn that another starts, and stops it, and the text stays, marked as stopped", async () => {
  const { page, log, say, reply, openTab } = await openStreaming();
  await say("Hi");
  (await reply(0)).end("Hello.");
  await textOf(log).toContain("Hello.");
  const other = await openTab(page.url());
  await textOf(other.log).toContain("Hello.");
  await say("Go on");
  (await reply(1)).write("Once upon");
  await textOf(other.log).toContain("Once upon");
  await other.button("Stop").click();
  const stopped = /Go on\s+desk\s+stopped.*\s+Once upon\s+This turn was stopped\.\s+Retry$/;
  await textOf(other.log).toMatch(stopped);
  await textOf(log).toMatch(stopped);
  await page.reload();
  await textOf(log).toMatch(stopped);
});

test("a call that is stopped stays marked so, with its approval, in later turns too", async () => {
  const script = { desk: [{ call: "refund", args: { amount: 5 } }, { text: "Next." }] };
  const { page, project, log, say, button } = await openPlayground(script, {}, heldFiles());
  await say("Refund");
  await button("Approve").click();
  await textOf(log).toContain("Approved, running");
  await expect.poll(() => project.has("calls.txt")).toBe(true);
  await button("Stop").click();
  await textOf(log).toMatch(/Approved, stopped\s+This turn was stopped\.\s+Retry$/);
  await say("And now?");
  await textOf(log).toContain("Next.");
  await page.reload();
  await textOf(log).toMatch(/Approved, stopped\s+This turn was stopped\.\s+And now\?[\s\S]*Next\.$/);
});

test("the reason stays when a turn fails while no page shows it", async () => {
  const { page, project, server, log, say, button } = await openPlayground(
    { desk: [{ call: "work" }] },
    {},
    heldFiles(),
  );
  await say("Work");
  await textOf(log).toContain("Running");
  await button("New session").click();
  await page.reload();
  project.write({ go: "" });
  await expect.poll(() => server.output.stderr, { timeout: 20_000 }).toContain("ran out of replies");
  await page.getByRole("navigation", { name: "Sessions" }).getByRole("button", { name: "Work" }).click();
  await textOf(log.getByRole("alert")).toContain("ran out of replies");
});

test("eight tabs each stream a turn at once, and go on when the tab that holds the stream closes", async () => {
  const { reply, openTab, page } = await openStreaming();
  await page.close();
  const tabs = [];
  for (let index = 0; index < 8; index++) {
    const tab = await openTab();
    await tab.say(`Question ${index}`);
    const { write, end } = await reply(index);
    write(`Answer ${index}`);
    tabs.push({ ...tab, write, end, index });
  }
  for (const { log, index } of tabs) await textOf(log).toMatch(new RegExp(`desk\\s+Answer ${index}$`));
  await tabs.pop().page.close();
  for (const { write } of tabs) write(", and more");
  for (const { log, index, end, button } of tabs) {
    await textOf(log).toMatch(new RegExp(`desk\\s+Answer ${index}, and more$`));
    end(".");
    await button("Send").waitFor();
  }
});

test("an approval stands through a reload and a typed message, which denies only the other call", async () => {
  const calls = [20, 300].map((amount) => ({ call: "refund", args: { amount } }));
  const script = { desk: [{ calls }, { text: "One is refunded." }] };
  const { page, project, log, say, button } = await openPlayground(script, {}, heldFiles());
  await say("Refund both");
  await button("Approve").first().click();
  await page.reload();
  await textOf(log).toContain("1 of 2 decided");
  await say("Not the large one");
  await textOf(log).toMatch(/amount: 20\s+Approved, running[\s\S]*Not the large one/);
  project.write({ go: "" });
  await textOf(log).toMatch(
    /amount: 20\s.*\s+Approved\s[\s\S]*amount: 300\s+Denied\s+Not the large one[\s\S]*refunded\.$/,
  );
  expect(project.read("calls.txt")).toBe("refund 20\n");
});

test("when dev is stopped, the call under way finishes, and the next dev goes on with the turn and its script", async () => {
  const files = { ...heldFiles(), "script.yaml": JSON.stringify(WORK) };
  const { project, server, log, say, startAgain } = await openDev(files, ["--script", "script.yaml"]);
  await say("Work");
  await expect.poll(() => project.has("calls.txt"), { timeout: 20_000 }).toBe(true);
  server.child.kill("SIGINT");
  project.write({ go: "" });
  expect(await server.exited).toBe(0);
  await startAgain();
  await textOf(log).toMatch(/Done[\s\S]*All done\.$/);
  expect(await log.getByRole("article").count()).toBe(3);
  expect(project.read("calls.txt")).toBe("work\n");
});

test("when dev is killed, the next asks the model again, and its reply replaces the text that was lost", async () => {
  const { server, log, say, reply, startAgain } = await openStreaming("sessions.db");
  await say("Tell");
  (await reply(0)).write("First try");
  await textOf(log).toContain("First try");
  server.child.kill("SIGKILL");
  await server.exited;
  await startAgain();
  (await reply(1)).write("Second try");
  await textOf(log).toMatch(/^Tell\s+desk\s+Second try$/);
});
