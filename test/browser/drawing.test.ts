import type { Locator } from "playwright-core";
import { expect, test } from "vitest";
import { openStreaming } from "./held-turns.js";
import { openPlayground, SPEC, textOf } from "./playground.js";

const FILES = {
  [SPEC]: `version: 1
root: desk
defaults: { model: openai/unused }
sandboxes:
  python: {}
agents:
  desk: { instruction: Help., tools: [python], transfer: [counter] }
  counter: { description: Counts., instruction: Count., output: { fields: { total: integer } } }
`,
};

const REPLY = `Python هي لغة برمجة سهلة!

The word שלום means peace.

- פריט עם npm בתוכו

0. zero
1. one
5. five

See [the report](/artifacts/report.csv) and [out.txt](out.txt).`;

const FAILING = `print("\\x1b[1;31mred\\x1b[0m alert")
try: raise KeyError("first\\n" * 2000)
except KeyError as error: raise ValueError("line\\n" * 40 + "the last word") from error`;

/** Where a piece of an element's text is drawn, and where the element is. */
function placeOf(within: Locator, piece: string) {
  return within.evaluate((element, piece) => {
    const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    while (texts.nextNode() && !texts.currentNode.textContent.includes(piece));
    const range = new Range();
    const start = texts.currentNode.textContent.lastIndexOf(piece);
    range.setStart(texts.currentNode, start);
    range.setEnd(texts.currentNode, start + piece.length);
    const { left, bottom } = range.getBoundingClientRect();
    return { left, bottom, box: element.getBoundingClientRect().toJSON() };
  }, piece);
}

test("text is drawn as the user, the model and Python gave it, and a correction as the runtime's", async () => {
  const script = {
    desk: [
      { text: REPLY },
      { call: "python", args: { code: FAILING } },
      { call: "python", args: { code: "{2021: 9, 2019: 4}" } },
      { text: "It failed." },
      { call: "transfer_to_agent", args: { agent_name: "counter" } },
    ],
    counter: [{ text: "Three." }, { text: '{"total": 3}' }],
  };
  const { page, log, say } = await openPlayground(script, {}, FILES);
  const isLeftOf = async (within: Locator, one: string, other: string) =>
    (await placeOf(within, one)).left < (await placeOf(within, other)).left;

  await say("מה זה Python בכלל?");
  await textOf(log).toContain("See the report (/artifacts/report.csv) and out.txt.");
  expect(await isLeftOf(log.locator(".bubble"), "בכלל", "מה")).toBe(true);
  expect(await isLeftOf(log.getByText("هي لغة"), "سهلة", "Python")).toBe(true);
  expect(await isLeftOf(log.getByText("means peace"), "word", "peace")).toBe(true);
  expect(await isLeftOf(log.getByText("פריט"), "בתוכו", "פריט")).toBe(true);
  expect(await log.locator("ol li").evaluateAll((items) => items.map(({ value }) => value))).toEqual([0, 1, 5]);

  await say("Fail");
  await textOf(log).toContain("It failed.");
  const output = (label: string) => log.locator(".code", { has: page.locator("figcaption", { hasText: label }) });
  expect(await output("Printed").locator("pre").innerText()).toBe("red alert");
  expect(await output("Value").locator("pre").innerText()).toBe('{"2021":9,"2019":4}');
  const { bottom, box } = await placeOf(output("Traceback").locator("pre"), "the last word");
  expect(bottom).toBeGreaterThan(box.top);
  expect(bottom).toBeLessThanOrEqual(box.bottom);

  await say("Count");
  await textOf(log).toContain('{ "total": 3 }');
  await textOf(log.getByRole("article", { name: "adk-gen" })).toMatch(/^\s*adk-gen asked counter to correct.*JSON/s);
  expect(await log.getByRole("article", { name: "counter" }).count()).toBe(2);
});

test("attachments are named, and previewed only if they can be read rightly", async () => {
  const { page, log, say } = await openPlayground({ desk: [{ text: "Read." }] }, {}, FILES);
  const file = (name: string, mimeType: string, buffer: Buffer) => ({ name, mimeType, buffer });
  const workbook = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";
  const files = [
    file("a.pdf", "application/pdf", Buffer.from("%PDF-1.7 a")),
    file("b.pdf", "application/pdf", Buffer.from("%PDF-1.7 b")),
    file("book.xlsx", workbook, Buffer.from("PK\x03\x04")),
    file("japan.csv", "text/csv", Buffer.from("938c8b9e2c310a", "hex")),
    file("unpaired.csv", "text/csv", Buffer.from('a,b\n"open,1\nnext,2')),
    file("swiss.csv", "application/vnd.ms-excel", Buffer.from("Ort;Preis\r\nZ\xfcrich;1,50 \x80\r\n", "latin1")),
    file("saved.csv", "application/vnd.ms-excel", Buffer.from("Ort;Preis\r\nZürich;1,50 €\r\n")),
    file("quoted.csv", "text/csv", Buffer.from('\ufeffid,note\r\n007,"a, ""b""\nc"\r\n')),
    file("wide.tsv", "text/plain", Buffer.from("\ufeff都市\tn\r\n東京\t1\r\n")),
    file("hinted.csv", "text/csv", Buffer.from("sep=;\r\na,b;c\r\n1,2;3\r\n")),
    file("long.csv", "text/csv", Buffer.from(`city,n\n${'"東京\n都",1\n'.repeat(9000)}`)),
  ];
  await page.locator("[type=file]").setInputFiles(files);
  await say("Read them");
  await textOf(log).toContain("Read.");
  const cellsOf = (name: string) =>
    log
      .getByRole("table", { name })
      .evaluate(({ rows }) => [...rows].map(({ cells }) => [...cells].map((cell) => cell.textContent).join("|")));

  expect((await log.getByRole("link").allInnerTexts()).map((text) => text.trim())).toEqual(
    files.map(({ name }) => name),
  );
  expect(await cellsOf("saved.csv")).toEqual(["Ort|Preis", "Zürich|1,50 €"]);
  expect(await cellsOf("quoted.csv")).toEqual(["id|note", '007|a, "b"\nc']);
  expect(await cellsOf("wide.tsv")).toEqual(["都市|n", "東京|1"]);
  expect(await cellsOf("hinted.csv")).toEqual(["a,b|c", "1,2|3"]);
  expect(await cellsOf("long.csv")).toEqual(["city|n", ...Array(20).fill("東京\n都|1")]);
  expect(await log.locator("pre").allInnerTexts()).toEqual(['a,b\n"open,1\nnext,2']);
  await textOf(log).toMatch(/not UTF-8.*japan\.csv.*not UTF-8.*swiss\.csv.*1 row · 2 columns.*The first 20 rows/s);
});

test("a reply that arrives in pieces ends as it would whole, and keeps what is already drawn", async () => {
  const { log, say, reply } = await openStreaming();
  await say("Report");
  const { write, end } = await reply(0);
  write("See [the list][1].\n\n- [x] **do");
  await textOf(log).toMatch(/See \[the list\]\[1\]\.\s+☑ \*\*do/);
  const first = await log.locator(".markdown p").elementHandle();
  write("ne**\n\n- [ ] open\n\n| a | b |\n| - | - |\n| 1 |");
  await textOf(log).toMatch(/☑ done\s+☐ open\s+a\tb\s+1/);
  end(" 2 |\n\n[1]: https://example.com/");
  await textOf(log).toMatch(/See the list\.\s+☑ done\s+☐ open\s+a\tb\s+1\t2/);
  await log.locator('[aria-busy="true"]').waitFor({ state: "detached" });
  expect(await first.evaluate((block) => block.isConnected && block.querySelector("a").href)).toBe(
    "https://example.com/",
  );
});
