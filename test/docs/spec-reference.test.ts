import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { CATALOGUE } from "../../generator/diagnostics/catalogue.js";
import { packageFile } from "../../runtime/machine/package-file.js";

// These pages are rendered from their sources. After a change there, `npx vitest run -u test/docs` rewrites them.

const schema = JSON.parse(readFileSync(packageFile("spec/schema.json"), "utf8"));
const KINDS = {
  string: "text",
  integer: "integer",
  number: "number",
  boolean: "boolean",
  object: "map",
  array: "list",
};

const KEYS_OPENING = `# Spec keys

Use this page to look up any key that a spec may have. To learn how the keys work together, read [The spec](spec.md).

Start at [Top level](#top-level), and follow the links in the Value column. For example, \`sandboxes\` is a "map of
[Sandbox](#sandbox)", so it holds names of your choice, each with the keys of that section:

\`\`\`yaml
sandboxes:
  python: # your name for it
    mode: repl # a key of Sandbox
    limits: { timeout: 10s, memory: 512MiB } # keys of Sandbox limits
\`\`\`

| Value | Is |
| --- | --- |
| duration | ${schema.definitions.duration.description} |
| size | ${schema.definitions.size.description} |

This page is made from [spec/schema.json](../spec/schema.json), which also gives an editor its completions.
`;

const DIAGNOSTICS_OPENING = `# Diagnostics

A diagnostic is a mistake that \`adk-gen build\` has found in a spec. It gives the place, a code and what is wrong:

\`\`\`text
spec/shop.agent.yaml:11:13 error unknown-tool: no tool "stok"; did you mean "stock"?
  11 |     tools: [stok]
     |             ^^^^
\`\`\`

Look up the code, here \`unknown-tool\`, in the table below. An error fails the build, and nothing is written. After a
warning, the build goes on.
`;

const title = (name) =>
  name
    .replace(/Spec$/, "")
    .replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`)
    .replace(/^./, (first) => first.toUpperCase())
    .replace("Mcp", "MCP");
const cell = (text) => text.replaceAll("|", "\\|");

function kindOf(node) {
  if (node.$ref) {
    const name = node.$ref.split("/").at(-1);
    const target = schema.definitions[name];
    if (target.properties) return `[${title(name)}](#${title(name).toLowerCase().replaceAll(" ", "-")})`;
    return target.additionalProperties ? kindOf(target) : name;
  }
  if (node.enum || "const" in node) return (node.enum ?? [node.const]).map((value) => `\`${value}\``).join(", ");
  if (node.type === "array") return `list of ${kindOf(node.items)}`;
  if (typeof node.additionalProperties === "object") return `map of ${kindOf(node.additionalProperties)}`;
  return (
    [node.type ?? []]
      .flat()
      .map((kind) => KINDS[kind])
      .join(" or ") || "any"
  );
}

function rowsOf({ properties = {}, required = [] }, prefix = "") {
  return Object.entries(properties).flatMap(([key, node]) => [
    `| \`${prefix}${key}\`${required.includes(key) ? " (required)" : ""} | ${kindOf(node)} | ${cell(node.description)} |`,
    ...rowsOf(node, `${prefix}${key}.`),
  ]);
}

test("docs/spec-keys.md describes every key of the schema", async () => {
  const maps = [["topLevel", schema], ...Object.entries(schema.definitions)].filter(([, node]) => node.properties);
  const sections = maps.map(
    ([name, node]) =>
      `## ${title(name)}\n\n${node.description}\n\n| Key | Value | Meaning |\n| --- | --- | --- |\n${rowsOf(node).join("\n")}\n`,
  );
  const page = `${KEYS_OPENING}\n${sections.join("\n")}`;
  await expect(page).toMatchFileSnapshot("../../docs/spec-keys.md");
});

test("docs/diagnostics.md lists every code", async () => {
  const rows = Object.entries(CATALOGUE).map(
    ([code, [severity, meaning]]) => `| \`${code}\` | ${severity} | ${cell(meaning)} |`,
  );
  const page = `${DIAGNOSTICS_OPENING}\n| Code | Severity | Meaning |\n| --- | --- | --- |\n${rows.join("\n")}\n`;
  await expect(page).toMatchFileSnapshot("../../docs/diagnostics.md");
});
