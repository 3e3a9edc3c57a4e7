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

test("a picture of many agents is readable, zooms and pans; and a field says what it takes", async () => {
  const teams = [0, 1, 2, 3];
  const members = (team: number) => teams.map((member) => `researcher_of_team_${team}_${member}`);
  const spec = {
    version: 1,
    root: "all",
    defaults: { model: "openai/unused" },
    state: { seats: "integer", tags: "list<string>" },
    agents: Object.fromEntries([
      ["all", { sequence: teams.map((team) => `team_${team}`) }],
      ...teams.map((team) => [`team_${team}`, { parallel: members(team) }]),
      ...teams.flatMap(members).map((name) => [name, { instruction: "Look." }]),
    ]),
  };
  const viewport = { width: 1000, height: 600 };
  const { page, button } = await openPlayground({}, { viewport }, { [SPEC]: JSON.stringify(spec) });
  const root = page.locator(".node", { hasText: /^all/ }).last();
  const port = page.getByRole("region", { name: "Picture of the agents" }).last();
  const scale = () => root.evaluate((node) => node.getScreenCTM().a);
  const top = () => port.evaluate(({ scrollTop }) => scrollTop);
  const isInView = (one) =>
    one.evaluate((node) => {
      const { x, y, width, height } = node.getBoundingClientRect();
      return node.contains(document.elementFromPoint(x + width / 2, y + height / 2));
    });
  expect(await scale()).toBeGreaterThan(0.84);
  expect(await isInView(root)).toBe(true);

  await button("Enlarge the picture and grants").click();
  const dialog = page.getByRole("dialog");
  for (const shown of [dialog.getByRole("heading").first(), button("Close"), root])
    await expect.poll(() => isInView(shown)).toBe(true);
  await button("Zoom in").last().click();
  await expect.poll(scale).toBeCloseTo(1.25, 1);
  const before = await top();
  await root.hover();
  await page.mouse.down();
  const { x, y, width, height } = await root.boundingBox();
  await page.mouse.move(x + width / 2, y + height / 2 - 50);
  await page.mouse.up();
  expect((await top()) - before).toBeCloseTo(50, -1);
  await port.press("Home");
  await expect.poll(top).toBe(0);
  await button("Fit the whole picture").last().click();
  await expect.poll(() => port.evaluate((view) => view.scrollHeight - view.clientHeight)).toBeLessThan(2);
  await dialog.getByRole("table").last().scrollIntoViewIfNeeded();
  expect(await isInView(button("Close"))).toBe(true);
  await button("Close").click();

  await page.getByRole("tab", { name: "State" }).click();
  await button("Edit state").click();
  await page.getByLabel("seats").fill("abc");
  await page.getByLabel("tags").fill("a, b");
  await button("Save state").click();
  await textOf(dialog.getByRole("alert")).toBe("The value of seats must be a whole number, such as 42.");
  await page.getByLabel("seats").fill("3");
  await button("Save state").click();
  await textOf(dialog.getByRole("alert")).toContain("The value of tags must be a list");
});
