import { readFileSync, writeFileSync } from "node:fs";
import { compile } from "json-schema-to-typescript";
import { isRecord } from "../runtime/values/json.js";

// Derives the TypeScript types of a spec from spec/schema.json. With --check, fails when they are out of date.

const TARGET = "generator/source/spec-types.ts";

function simplify(key: string, value: unknown): unknown {
  // Beside a `$ref`, a description would make a second copy of the type.
  if (key === "description" && typeof value === "string") return undefined;
  if (!isRecord(value) || !Array.isArray(value.type) || !value.properties) return value;
  // A list of types gives clearer errors than `anyOf`, but the compiler reads it as an intersection.
  return { anyOf: value.type.map((type) => (type === "object" ? { ...value, type } : { type })) };
}

const schema = JSON.parse(readFileSync("spec/schema.json", "utf8"), simplify);
const text = await compile(schema, "Spec", {
  bannerComment: "// Derived from spec/schema.json. Do not edit; run `npm run generate`.",
  ignoreMinAndMaxItems: true,
});
const types = text.replace(/^ *\/\*\*\n( *\*.*\n)+/gm, "");

if (!process.argv.includes("--check")) {
  writeFileSync(TARGET, types);
} else if (readFileSync(TARGET, "utf8").replaceAll("\r\n", "\n") !== types) {
  console.error(`${TARGET} is out of date; run npm run generate`);
  process.exitCode = 1;
}
