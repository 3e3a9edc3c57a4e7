import { describe, expect, test } from "vitest";
import { describeSandbox } from "../../runtime/sandbox/description.js";
import { CAPABILITIES, type EngineName } from "../../runtime/sandbox/engines/capabilities.js";
import type { HostDeclaration } from "../../runtime/sandbox/functions/host-declaration.js";
import { completeGrants } from "../../runtime/sandbox/grants/checked-grants.js";
import { LANGUAGES } from "../../runtime/sandbox/languages.js";
import { CATALOGUE } from "./search/catalogue.js";

const count: HostDeclaration = {
  name: "count",
  description: "Counts.",
  parameters: { type: "object", properties: { word: { type: "string" } }, required: ["word"] },
  response: { type: "integer" },
};

function described(engine: EngineName, functions: readonly HostDeclaration[]): string {
  const grants = completeGrants({ engine, artifacts: "read-write", env: { REGION: "north" } });
  return describeSandbox("repl", grants, functions);
}

describe.each<EngineName>(["pyodide", "quickjs"])("the description of %s", (engine) => {
  test("speaks of its own language", () => {
    expect(described(engine, [{ ...count, mayWait: true }])).toMatchSnapshot();
  });

  test("speaks of approval only where a call may wait, and of functions only where there are some", () => {
    expect(described(engine, [count])).not.toContain("approval");
    expect(described(engine, [])).not.toMatch(/function/i);
  });

  test("gives only the groups of 1,000 functions", () => {
    const grouped = { ...count, name: "tally", group: "ledger" };
    const description = described(engine, [...CATALOGUE, grouped, { ...count, mayWait: true }]);
    expect(description.split("\n\n").at(-1)).toMatchSnapshot();
  });

  test("lists declarations of 8 KiB, and not of one byte more", () => {
    const stub = LANGUAGES[CAPABILITIES[engine].language].stubs([count]).definitions.join("\n\n");
    const ofSize = (bytes: number) => [{ ...count, description: count.description + "x".repeat(bytes - stub.length) }];
    expect(described(engine, ofSize(8192))).toContain("count(");
    expect(described(engine, ofSize(8193))).not.toContain("count(");
  });

  test("stays under 8 KiB with thousands of groups", () => {
    const functions = Array.from({ length: 3000 }, (_, index) => [
      { ...count, namespace: `服务${index}` },
      { ...count, name: `grouped${index}`, group: `group${index}` },
      { ...count, name: `lone${index}`, mayWait: true },
    ]).flat();
    const description = described(engine, functions);
    expect(Buffer.byteLength(description)).toBeLessThan(8192);
    expect(description.match(/, \d+ not shown\./g)).toHaveLength(3);
  });

  test("names only the first of many functions that are in no group", () => {
    const description = described(
      engine,
      CATALOGUE.map((declared) => ({ ...count, name: declared.name })),
    );
    expect(description).toMatch(/- In no group \(1000\): list_invoices, .{900,1000}, \d+ not shown\.$/);
  });

  test("renders few of the declarations that it leaves out", () => {
    const rendered = new Set<HostDeclaration>();
    const functions = CATALOGUE.map((declared) => ({
      ...declared,
      get parameters() {
        rendered.add(declared);
        return declared.parameters;
      },
    }));
    described(engine, functions);
    expect(rendered.size).toBeLessThanOrEqual(64);
  });

  test.each([{ name: "search_functions" }, { namespace: "search_functions" }])(
    "lists every declaration when %j hides the search",
    (own) => {
      const description = described(engine, [...CATALOGUE, { ...count, ...own }]);
      expect(description).toContain("locate_device(");
      expect(description).not.toContain('search_functions("words")');
    },
  );
});

test("gather is not offered when a function hides it", () => {
  expect(described("pyodide", [{ ...count, name: "gather" }])).not.toContain("functools");
  expect(described("pyodide", [{ ...count, name: "gather", namespace: "farm" }])).toContain("functools");
});
