import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { declaredApi } from "../../runtime/app/declared-api.js";
import { packageFile } from "../../runtime/machine/package-file.js";
import { built } from "../apis/harness.js";

test("an OpenAPI document with any value damaged gives tools or diagnostics, and never a crash", () => {
  const texts = ["2.0", "3.0"].map((version) =>
    readFileSync(packageFile(`node_modules/@readme/oas-examples/${version}/json/petstore.json`), "utf8"),
  );
  const junk = fc.constantFrom<unknown>(
    null,
    true,
    7,
    "",
    "__proto__",
    "#",
    [],
    [null],
    {},
    { $ref: "#" },
    { $ref: "#/paths" },
  );
  const property = fc.property(
    fc.constantFrom(...texts),
    fc.integer({ min: 3, max: 60 }),
    fc.nat(60),
    junk,
    (text, every, from, value) => {
      let count = from;
      const damaged = JSON.parse(text, (key, old) => (key !== "" && ++count % every === 0 ? value : old));
      const { api, problems, file } = built(damaged, { base_url: "http://127.0.0.1" });
      expect(file("ts") !== undefined || problems.length > 0).toBe(true);
      if (api) declaredApi("api", api, {}, undefined);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 200 });
});
