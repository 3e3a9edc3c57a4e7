import { readFileSync, truncateSync } from "node:fs";
import type { Locator, Page } from "playwright-core";
import { expect, test } from "vitest";
import { openPlayground, SPEC, textOf } from "./playground.js";

const CODE = `import struct, zlib
rows = open("/artifacts/売上 May.csv").read().split()
open("/artifacts/総計 2.csv", "w").write(f"rows,{len(rows)}")
open("/artifacts/page.html", "w").write("<script>fetch('/ran')</script>")
chunk = lambda kind, data: struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
pixels = b"".join(b"\\0" + bytes(90 if x % 60 > 15 and y > x // 2 else 255 for x in range(240)) for y in range(120))
head = chunk(b"IHDR", struct.pack(">IIBBBBB", 240, 120, 8, 0, 0, 0, 0))
open("/artifacts/chart.png", "wb").write(b"\\x89PNG\\r\\n\\x1a\\n" + head + chunk(b"IDAT", zlib.compress(pixels)) + chunk(b"IEND", b""))`;
const ANALYSIS = { desk: [{ call: "python", args: { code: CODE } }, { text: "Charted." }] };
const SALES = { name: "売上 May.csv", mimeType: "text/csv", buffer: Buffer.from("north,1\nsouth,2\n") };

async function download(page: Page, within: Locator, name: string) {
  const started = page.waitForEvent("download");
  await within.getByRole("link", { name: `Download ${name}` }).click();
  const file = await started;
  return [file.suggestedFilename(), readFileSync(await file.path(), "utf8")];
}

test("an attachment reaches Python, and what that saves is shown and downloads by name, after a reload too", async () => {
  const { page, log, say } = await openPlayground(ANALYSIS, { viewport: { width: 1400, height: 1000 } });
  await page.locator("[type=file]").setInputFiles(SALES);
  await say("Chart it");
  await textOf(log).toContain("Charted.");
  await page.reload();
  const images = log.getByRole("img", { name: "chart.png" });
  await expect.poll(() => images.evaluateAll((all) => all.map((img) => img.naturalWidth))).toEqual([240]);
  expect(await download(page, log.getByRole("article", { name: "You" }), SALES.name)).toEqual([
    SALES.name,
    "north,1\nsouth,2\n",
  ]);
  await textOf(log.locator(".card").getByRole("table", { name: "総計 2.csv" })).toBe("rows\t2");
  expect(await download(page, log.locator(".card"), "総計 2.csv")).toEqual(["総計 2.csv", "rows,2"]);

  await page.getByRole("tab", { name: "Artifacts" }).click();
  const panel = page.getByRole("tabpanel");
  await textOf(panel).toContain("south\t2");
  expect(await download(page, panel, "page.html")).toEqual(["page.html", "<script>fetch('/ran')</script>"]);

  const address = await panel.getByRole("link", { name: "Download page.html" }).getAttribute("href");
  const saved = page.waitForEvent("download");
  await page.evaluate((href) => location.assign(href), address);
  expect((await saved).suggestedFilename()).toBe("page.html");
});

test("files of any type are attached by drop and by paste, and too much is refused", async () => {
  const { page, project, log, message, say } = await openPlayground({ desk: [{ text: "Got them." }] });
  const holding = (name: string) =>
    page.evaluateHandle((name) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([name], name));
      return transfer;
    }, name);
  project.write({ "large.bin": "" });
  truncateSync(project.path("large.bin"), 50 * 2 ** 20 + 1);
  await page.locator("[type=file]").setInputFiles(project.path("large.bin"));
  await textOf(page.getByRole("alert")).toContain("50 MiB");
  await log.dispatchEvent("drop", { dataTransfer: await holding("a.unknown") });
  await message.evaluate(
    (box, clipboardData) => box.dispatchEvent(new ClipboardEvent("paste", { clipboardData })),
    await holding("a.unknown"),
  );
  await say("");
  await textOf(log).toMatch(/a\.unknown\s+9 bytes\s+a \(2\)\.unknown\s+9 bytes[\s\S]*Got them/);
});

test("a file of 50 MiB is sent", async () => {
  const { page, project, log, say } = await openPlayground({ desk: [{ text: "Got it." }] });
  project.write({ "large.csv": "a,b\n".repeat((50 * 2 ** 20) / 4) });
  await page.locator("[type=file]").setInputFiles(project.path("large.csv"));
  await say("Here");
  await textOf(log).toMatch(/large\.csv\s+50\.0 MiB[\s\S]*Got it/);
});

test("an app with no sandbox for files keeps an attachment in its message, with its name", async () => {
  const { page, project, log, say } = await openPlayground({ desk: [{ text: "Read." }] });
  project.edit(SPEC, "{ artifacts: read-write }", "{}");
  await expect.poll(() => page.getByRole("tabpanel").innerText(), { timeout: 20_000 }).not.toContain("/artifacts");
  await page.locator("[type=file]").setInputFiles(SALES);
  await say("Read it");
  await textOf(log).toContain("Read.");
  await page.reload();
  await textOf(log).toContain("south\t2");
  expect(await download(page, log, SALES.name)).toEqual([SALES.name, "north,1\nsouth,2\n"]);
});

test("a conversation with an attachment is saved as a test that passes", async () => {
  const { page, project, log, say, button } = await openPlayground(ANALYSIS);
  await page.locator("[type=file]").setInputFiles(SALES);
  await say("Chart it");
  await textOf(log).toContain("Charted.");
  await button("Save as test").click();
  await page.getByLabel("Test name").fill("charts sales");
  await page.keyboard.press("Enter");
  await page.getByText(`copied to spec/attachments/charts sales/${SALES.name}`).waitFor();
  expect(project.read(SPEC)).toMatch(
    /attach:\s+- attachments\/charts sales\/売上 May.csv[\s\S]*artifacts:\s+- chart.png/,
  );
  expect(project.adk(["test", SPEC])).toMatchObject({ status: 0, stdout: expect.stringContaining("1 passed") });
});
