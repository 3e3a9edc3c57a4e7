import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { compileSpec } from "../../generator/compile.js";
import { packageFile } from "../../runtime/machine/package-file.js";
import { folders, generateText } from "../generator/generate-text.js";

test("a chain of thousands of agents is checked to its end", () => {
  const links = Array.from({ length: 6000 }, (_, index) => [`a${index}`, { sequence: [`a${index + 1}`] }]);
  const last = { model: "openai/gpt-5", instruction: "{notes}", save_as: "notes" };
  const agents = { ...Object.fromEntries(links), a6000: last };
  const read = () => Buffer.from(stringify({ version: 1, root: "a0", agents }));
  const { diagnostics } = compileSpec("spec/app.agent.yaml", { dir: packageFile("project"), folders, read });
  expect(diagnostics).toMatchObject([{ code: "read-before-save" }]);
});

test("thousands of errors are all reported, and only the first get a hint", () => {
  const names = Array.from({ length: 5000 }, (_, index) => `tool_${index}`);
  const { diagnostics } = generateText(
    stringify({
      version: 1,
      functions: Object.fromEntries(names.map((name) => [name, {}])),
      agents: { main: { model: "openai/gpt-5", instruction: "Help.", tools: names.map((name) => `${name}x`) } },
    }),
  );
  expect(diagnostics).toHaveLength(5000);
  expect(diagnostics[0]?.message).toBe('no tool "tool_0x"; did you mean "tool_0"?');
  expect(diagnostics[4999]).toMatchObject({ message: 'no tool "tool_4999x"', line: 10_007 });
});

const FULL = {
  version: 1,
  root: "main",
  defaults: { model: "fast", settings: { temperature: 1, stop: ["END"] }, limits: { turns: 5 } },
  models: { fast: { provider: "openai", name: "gpt-5", base_url: "https://example.com", api: "chat" } },
  types: {
    Tone: { enum: ["dry", "warm"], default: "dry" },
    Tree: { fields: { label: { type: "string", pattern: "^a", max_length: 9 }, "children?": "list<Tree>" } },
  },
  state: { topic: { type: "string", client: true }, tone: "Tone", "tree?": "Tree" },
  functions: {
    search: { params: { size: { type: "integer", minimum: 1, default: 3 } }, returns: "map<Tree>", timeout: "5s" },
    pay: { approval: { when: "is_large" }, scopes: ["pay"] },
  },
  toolsets: { kit: { tools: ["search", "pay"], select: "pick" } },
  mcp: {
    files: { command: "serve", args: ["-v", { from_env: "DIR" }], env: { A: 1 }, tools: ["read"] },
    web: { url: "https://example.com", headers: { Accept: "text/plain" }, approval: "always" },
  },
  sandboxes: {
    python: {
      mode: "repl",
      mounts: { "/out": { from: "../out", access: "read-write", shared: true } },
      env: { REGION: { from_env: "REGION", default: "eu" } },
      functions: ["search"],
      limits: { memory: "256MiB", sessions: 2 },
    },
  },
  agents: {
    main: { sequence: ["both", "again"], hooks: { before_agent: ["log"] } },
    both: { parallel: ["write", "own"] },
    write: { instruction: "On {topic}.", tools: ["kit", "files", "web", "python"], output: "Tree", save_as: "tree" },
    own: { custom: true },
    again: { loop: { agents: ["edit"], max_rounds: 2 } },
    edit: { instruction: "Edit {tree?}.", tools: ["exit_loop"], transfer: ["write"], save_as: "notes" },
  },
  tests: [
    {
      name: "pays",
      state: { topic: "rain" },
      script: { write: [{ call: "pay", args: {} }, { calls: [{ call: "search" }] }, { text: "Done." }] },
      turns: [
        { user: "Go.", expect: { paused: true, calls: [{ call: "pay" }] } },
        { approve: true, expect: { text: { matches: "^D" }, not_called: ["python"], state: { tone: "dry" } } },
      ],
    },
  ],
};

/** Every key of every map and list, with its holder. */
function slotsOf(value: unknown): [Record<string, unknown>, string][] {
  if (typeof value !== "object" || value === null) return [];
  const holder = value as Record<string, unknown>;
  return Object.keys(holder).flatMap((key) => [[holder, key], ...slotsOf(holder[key])]);
}

function expectOutputOrPlacedErrors(text: string) {
  const { diagnostics, files } = generateText(text);
  expect(files.size > 0).toBe(diagnostics.every(({ severity }) => severity === "warning"));
  const lines = text.split("\n");
  for (const { line, column, length, sourceLine, message } of diagnostics) {
    expect(sourceLine).toBe(lines[line - 1]);
    expect(column).toBeGreaterThan(0);
    expect(column + length - 1).toBeLessThanOrEqual(sourceLine.length + 1);
    expect(message).not.toMatch(/undefined|\[object /);
  }
}

describe("a damaged spec gives output or placed errors, and never a crash", () => {
  const words = [...new Set(JSON.stringify(FULL).match(/\w+/g)), "", "__proto__", "constructor", "a/b~", "0", "<<"];
  const word = fc.constantFrom(...words);
  const piecesOf = (...pieces: string[]) => fc.array(fc.constantFrom(...pieces)).map((chosen) => chosen.join(""));

  test("the undamaged spec has no diagnostic", () => {
    expect(generateText(stringify(FULL)).diagnostics).toEqual([]);
  });

  test("with values deleted, retyped, renamed and nested", () => {
    const mutation = fc.record({
      slot: fc.nat(),
      how: fc.constantFrom("delete", "retype", "rename", "list", "map"),
      key: word,
      value: fc.oneof(word, fc.constantFrom<unknown>(null, true, -1, 1.5, [], {}, [null], [[]])),
    });
    const property = fc.property(fc.array(mutation, { minLength: 1, maxLength: 4 }), (mutations) => {
      const spec = structuredClone(FULL);
      for (const { slot, how, key, value } of mutations) {
        const slots = slotsOf(spec);
        const [holder, name] = slots[slot % slots.length] ?? [{}, ""];
        const old = holder[name];
        if (how === "retype") holder[name] = structuredClone(value);
        else if (how === "list") holder[name] = [old];
        else if (how === "map") holder[name] = { [key]: old };
        else if (Array.isArray(holder)) holder.splice(Number(name), 1);
        else {
          delete holder[name];
          if (how === "rename") Object.defineProperties(holder, Object.getOwnPropertyDescriptors({ [key]: old }));
        }
      }
      expectOutputOrPlacedErrors(stringify(spec));
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });

  test("with any type string and any placeholders", () => {
    const type = piecesOf("list<", "map<", ">", "|", " ", "null", "string", "Tree", "Any", "?", "[", "é", "😀");
    const instruction = piecesOf("{", "}", "{{", "}}", "topic", "nope", "?", "artifact.", "user:", "$", "\n", '"');
    const property = fc.property(type, instruction, (Any, text) => {
      const agents = { ...FULL.agents, edit: { instruction: text, output: Any } };
      expectOutputOrPlacedErrors(stringify({ ...FULL, types: { ...FULL.types, Any }, agents }));
    });
    fc.assert(property, { seed: 2, numRuns: 150 });
  });

  test("with stray YAML punctuation", () => {
    const text = stringify(FULL);
    const stray = piecesOf(..."{}[]:,&*!|>'\"#%?-\t\n ", "---\n", "<<: ");
    const property = fc.property(fc.nat(text.length), stray, (at, inserted) =>
      expectOutputOrPlacedErrors(text.slice(0, at) + inserted + text.slice(at)),
    );
    fc.assert(property, { seed: 3, numRuns: 150 });
  });
});
