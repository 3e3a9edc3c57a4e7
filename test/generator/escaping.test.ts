import { expect, test } from "vitest";
import { builtProject } from "../support/built-project.js";
import { pyrightErrors } from "../support/pyright.js";

const TEXTS = [
  "**/*.csv */ export const x = 1; /*",
  "`tick` ``",
  // biome-ignore lint/suspicious/noTemplateCurlyInString: the text must stay as it is.
  "${1 + 1}",
  '""" \'\'\' ends with "',
  "C:\\new\\u12\\N{x y}\\",
  "{{#each x}} {{> y}}",
  "a\u2028b\u2029c\u202ed\u0085e",
  "a | b \\| c",
  "one\n\n| two |\r\n# three\n@ts-expect-error",
  "<!-- <b>&amp; 日本 😀",
];
const NAMES = ["class", "from", "constructor", "__proto__", "toString", "new", "None", "self"];

const keyed = (keys: string[], value: (key: string, index: number) => unknown) =>
  Object.fromEntries(keys.map((key, index) => [key, value(key, index)]));

async function built(spec: object) {
  const text = JSON.stringify({ version: 1, defaults: { model: "openai/any" }, ...spec }, null, 1);
  const project = builtProject({ "spec/app.agent.yaml": text });
  // tsc leaves out a declaration file that stands beside a module of its name.
  if (project.has("generated/app.d.ts")) project.write({ "stubs.d.ts": project.read("generated/app.d.ts") });
  expect(project.tsc()).toMatchObject({ status: 0, stdout: "" });
  if (project.has("generated/app.pyi")) expect(pyrightErrors(project, "generated/app.pyi")).toEqual([]);
  const { declaration, ...others } = await import(project.path("generated/app.ts"));
  expect(Object.keys(others)).toEqual(["createApp"]);
  return { project, declaration };
}

test("hostile text and field names stay data in the module, the stubs and the grants page", async () => {
  const field = (text: string) => ({ enum: TEXTS, description: text, default: text });
  const functions = TEXTS.map((_, index) => `f${index}`);
  const hosts = [...functions, "Literal", "TypedDict", "NotRequired", "constructor"];
  const textAt = (index: number) => TEXTS[index % TEXTS.length] ?? "";
  const { project, declaration } = await built({
    root: "main",
    types: {
      Texts: { description: TEXTS.join("\n"), fields: keyed(TEXTS, field) },
      Names: { fields: keyed(NAMES, (_, index) => field(textAt(index))) },
      ...keyed(NAMES, (_, index) => ({ type: "string", description: textAt(index), pattern: '^\\*/`"""\\\\$' })),
    },
    state: keyed(NAMES, (_, index) => field(textAt(index))),
    functions: keyed(hosts, (_, index) => ({
      description: textAt(index),
      params: {
        ...keyed(NAMES, (name) => name),
        texts: "Texts",
        __private: "string",
        names: "Names",
        text: field(textAt(index)),
      },
      returns: { description: textAt(index), fields: { text: field(textAt(index)) } },
    })),
    sandboxes: {
      python: {
        functions: hosts,
        env: keyed(NAMES, (_, index) => textAt(index)),
        mounts: { "/a|`b`": { from: "da|ta`" } },
      },
      script: { engine: "quickjs", functions: hosts.filter((name) => name !== "constructor") },
    },
    mcp: { server: { command: "serve", args: TEXTS } },
    agents: {
      main: { instruction: "Go.", tools: ["python", "server"], transfer: functions.map((name) => `to_${name}`) },
      ...Object.fromEntries(TEXTS.map((text, index) => [`to_f${index}`, { description: text, instruction: text }])),
    },
  });

  for (const [index, text] of TEXTS.entries()) {
    expect(declaration.agents[`to_f${index}`]).toMatchObject({ description: text, instruction: text });
    expect(declaration.functions[`f${index}`].description).toBe(text);
    expect(declaration.types.Texts.properties[text]).toEqual({ type: "string", ...field(text) });
  }
  expect(declaration.mcp.server.args).toEqual(TEXTS);
  expect(Object.keys(declaration.types)).toEqual(["Texts", "Names", ...NAMES]);
  expect(Object.keys(declaration.types.Names.properties)).toEqual(NAMES);
  expect(Object.keys(declaration.state)).toEqual(NAMES);
  expect(Object.entries(declaration.sandboxes.python.env)).toEqual(NAMES.map((name, index) => [name, textAt(index)]));

  const page = project.read("generated/app.grants.md");
  const [agents = ""] = page.split("## Sandbox limits");
  expect(agents.match(/^#/gm)).toHaveLength(TEXTS.length + 2);
  for (const row of agents.match(/^\|.*/gm) ?? []) expect(row.split(/(?<!\\)\|/), row).toHaveLength(5);
  for (const extension of ["ts", "pyi", "d.ts", "grants.md"])
    expect(project.read(`generated/app.${extension}`)).not.toMatch(/[\r\u0085\u2028\u2029\u202e]/);
});

test.each(["functions", "agents"])("hostile names can name %s", async (section) => {
  const main = { instruction: "Go.", tools: NAMES };
  const { project, declaration } = await built(
    section === "functions"
      ? { functions: keyed(NAMES, () => ({ description: "Acts." })), agents: { main } }
      : { root: "main", agents: { ...keyed(NAMES, () => ({ description: "Acts.", custom: true })), main } },
  );
  expect(Object.keys(declaration[section])).toEqual(expect.arrayContaining(NAMES));
  expect(Object.keys((await import(project.path("spec/app.handlers.ts"))).default)).toEqual(NAMES);
});
