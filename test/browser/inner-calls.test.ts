import { expect, test } from "vitest";
import { DESK, js, python, refundDesk } from "../support/refund-desk.js";
import { openPlayground, textOf } from "./playground.js";

const CODE = `for id in [*range(500), -1]:
    try: look(id)
    except Exception: pass
clerk("Check the refunds")
refund(900)`;

test("inner calls lie beneath their code, and one that waits is approved in its place after a reload", async () => {
  const clerk = [{ call: "refund", args: { cents: 300 } }, { text: "All is well." }];
  const script = { desk: [python(CODE), { text: "Refunded." }], clerk };
  const viewport = { width: 1400, height: 1100 };
  const { page, project, log, say, button } = await openPlayground(script, { viewport }, refundDesk());
  await say("Refund them");
  const rows = log.getByRole("list", { name: "Calls from the code" }).locator("> li");
  const approvalIn = (row) => row.getByRole("group", { name: "Call to refund" });
  await textOf(approvalIn(rows.last().getByRole("article", { name: "clerk" }))).toContain('"cents": 300');
  await button("Approve").click();
  await textOf(approvalIn(rows.last())).toContain('"cents": 900');

  await page.reload();
  await textOf(approvalIn(rows.last())).toContain('"cents": 900');
  expect(
    (await rows.allInnerTexts()).slice(9, 13).map((text) => text.replace(/\s+/g, " ").replace(/[\d.]+ m?s /, "TIME ")),
  ).toEqual([
    "look id: 9 → 18 TIME Done",
    "490 more calls",
    'look id: -1 → "no order -1" TIME Failed',
    'clerk request: "Check the refunds" → "All is well." TIME Done',
  ]);
  const graph = await page.locator(".port svg").getAttribute("aria-label");
  expect(graph).toMatch(/python calls ledger\. python calls refund\. python calls notes\. python calls clerk\./);
  expect(graph).toMatch(/ledger calls look\..*Active: desk, python, refund\.$/);
  await button("Approve").click();
  await textOf(log).toContain("Refunded.");
  await textOf(rows.last()).toMatch(/refund.*Approved/s);

  await button("490 more calls").click();
  await rows.nth(109).locator("summary").click();
  await textOf(rows.nth(109)).toMatch(/Arguments\s+{ "id": 109 }\s+Result\s+{ "result": 218 }/);
  await textOf(rows.nth(110)).toBe("390 more calls");

  await button("Save as test").click();
  await page.getByLabel("Test name").fill("refunds");
  await button("Save test").click();
  await page.getByText(`Saved in ${DESK}`).waitFor();
  expect(project.adk(["test"]).stdout).toContain("1 passed, 0 failed");
});

test("JavaScript is coloured as such, and calls that wait together are answered together", async () => {
  const code = "const all = [100, 200].map((cents) => refund({ cents }));\nawait Promise.allSettled(all)";
  const { page, log, say } = await openPlayground({ desk: [js(code), { text: "Half." }] }, {}, refundDesk());
  await say("Refund both");
  const rows = log.getByRole("list", { name: "Calls from the code" }).locator("> li");
  await rows.first().getByRole("button", { name: "Deny" }).click();
  await textOf(log).toContain("1 of 2 decided");
  await rows.last().getByRole("button", { name: "Approve" }).click();
  await textOf(log).toMatch(/cents: 100.*Denied.*cents: 200.*Approved.*Half\./s);
  expect(await log.locator("pre").first().locator(".token-keyword").allInnerTexts()).toEqual(["const", "await"]);
  expect(await page.locator(".graph .caption").allTextContents()).toEqual(
    expect.arrayContaining(["JavaScript, repl", "Python, one-shot", "toolset", "MCP server"]),
  );
});

test("an inner call's approval stands when a message follows it", async () => {
  const code = "await Promise.allSettled([100, 200].map((cents) => refund({ cents })))";
  const { log, say, button } = await openPlayground({ desk: [js(code), { text: "Half." }] }, {}, refundDesk());
  await say("Refund both");
  await button("Approve").first().click();
  await say("Only that one");
  await textOf(log).toMatch(/cents: 100 → .*?\s+Approved\s.*cents: 200\s+Denied.*Only that one.*Half\.$/s);
});
