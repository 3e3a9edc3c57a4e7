import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { Ajv } from "ajv";
import standalone from "ajv/dist/standalone/index.js";

/** Compiles the spec's schema ahead of time, so that no command pays for loading ajv. */
export function buildSchemaValidators(): void {
  const ajv = new Ajv({
    allErrors: true,
    verbose: true,
    allowUnionTypes: true,
    strictTypes: true,
    messages: false,
    code: { source: true },
  });
  ajv.addSchema(JSON.parse(readFileSync("spec/schema.json", "utf8")), "spec");
  mkdirSync("dist", { recursive: true });
  writeFileSync(
    "dist/schema-validators.cjs",
    standalone.default(ajv, { spec: "spec", script: "spec#/definitions/script" }),
  );
}
