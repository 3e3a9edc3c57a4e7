import { readFileSync } from "node:fs";
import { unzipSync } from "fflate";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { packageFile } from "../../runtime/machine/package-file.js";
import { openPlayground, textOf } from "../browser/playground.js";
import { scratchProject } from "../support/scratch.js";

const SPEC = "spec/workbook.agent.yaml";
const SALES = "spec/Sales 2026.xlsx";
const FILES = Object.fromEntries(
  ["workbook.agent.yaml", "workbook.packages.lock", "revenue.yaml", "Sales 2026.xlsx"].map((name) => [
    `spec/${name}`,
    readFileSync(packageFile(`examples/${name}`)),
  ]),
);

/** The sum of the numbers in a workbook's first sheet. */
function totalOf(workbook: string) {
  const sheet = Buffer.from(unzipSync(readFileSync(workbook))["xl/worksheets/sheet1.xml"]).toString();
  return [...sheet.matchAll(/t="n"><v>([\d.]+)/g)].reduce((sum, [, cell]) => sum + Number(cell), 0);
}

const REVENUE = readFileSync(packageFile("spec/data/sales.csv"), "utf8")
  .match(/\d+,[\d.]+$/gm)
  .reduce((sum, row) => sum + row.split(",").reduce((product, cell) => product * Number(cell), 1), 0);

test("the example passes its own test, and gives the command a chart and a workbook", () => {
  const project = scratchProject(FILES).build();
  expect(project.adk(["test"]).stdout).toContain("1 passed, 0 failed");
  const options = ["--attach", SALES, "--save", "out", "--script", "spec/revenue.yaml"];
  const { status, stdout, stderr } = project.adk(["run", SPEC, "Chart the revenue.", ...options]);
  expect([status, stdout], stderr).toEqual([0, expect.stringContaining('"north":40722.5')]);
  const chart = readFileSync(project.path("out/figure-1.png"));
  expect([chart.toString("latin1", 1, 4), chart.readUInt32BE(16) > 500]).toEqual(["PNG", true]);
  expect(totalOf(project.path("out/Revenue 2026.xlsx"))).toBeCloseTo(REVENUE);
}, 300_000);

test("the playground draws the example's chart, and downloads its workbook", async () => {
  const script = parse(FILES["spec/revenue.yaml"].toString());
  const { project, page, log, say } = await openPlayground(script, {}, FILES);
  await page.locator("[type=file]").setInputFiles(project.path(SALES));
  await say("Chart the revenue.");
  await textOf(log).toContain("has the figures");
  const chart = log.getByRole("img", { name: "figure-1.png" });
  await expect.poll(() => chart.evaluate((img) => img.naturalWidth)).toBeGreaterThan(500);
  const downloading = page.waitForEvent("download");
  await log.getByRole("link", { name: "Download Revenue 2026.xlsx" }).click();
  expect(totalOf(await (await downloading).path())).toBeCloseTo(REVENUE);
}, 300_000);
