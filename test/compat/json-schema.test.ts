import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkSchema } from "../../runtime/values/schema/keywords.js";
import { validate } from "../../runtime/values/schema/validate.js";

/** A checkout of json-schema-org/JSON-Schema-Test-Suite. */
const SUITE = process.env.ADK_GEN_JSON_SCHEMA_SUITE;

/** Where the validator means to differ, by `file: group: case`. */
const DEPARTURES = {
  "a default is filled in, so it must fit": /^default\.json/,
  "a format is enforced": /^format\.json: .*only an annotation/,
  "an integer must be exact": /^optional\/(bignum\.json: integer|float-overflow)/,
  "Date cannot read a leap second": /^optional\/format\/(date-)?time\.json: .*: (a )?valid .*leap second/,
  "a duration is ISO 8601's": /^optional\/format\/duration\.json: .*(fractional duration|cannot appear without)/,
  "Punycode is not decoded": /^optional\/format\/hostname\.json: validation of A-label/,
};

function isAccepted(schema): boolean {
  try {
    checkSchema(typeof schema === "boolean" ? { allOf: [schema as never] } : schema, "the case");
    return true;
  } catch {
    return false;
  }
}

test.skipIf(!SUITE)("each schema of the official suite is refused, or is enforced as draft 2020-12 says", () => {
  const folder = join(SUITE, "tests/draft2020-12");
  const files = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".json"));
  const cases = files.flatMap((file) =>
    JSON.parse(readFileSync(join(folder, file), "utf8"))
      .filter(({ schema }) => isAccepted(schema))
      .flatMap(({ description: group, schema, tests }) =>
        tests.map(({ description, data, valid }) => ({
          name: `${file.replaceAll("\\", "/")}: ${group}: ${description}`,
          agrees: validate(schema, data).ok === valid,
        })),
      ),
  );
  const differing = cases.filter(({ agrees }) => !agrees).map(({ name }) => name);
  expect(cases.length).toBeGreaterThan(1000);
  expect(differing.filter((name) => !Object.values(DEPARTURES).some((pattern) => pattern.test(name)))).toEqual([]);
});
