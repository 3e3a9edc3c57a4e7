import fc from "fast-check";
import { expect, test } from "vitest";
import { parseRequirement, requirementText } from "../../packaging/requirements/requirement.js";

test("spacing, case and brackets do not change a requirement", () => {
  const clauses = fc.array(fc.tuple(fc.constantFrom(">=", "<", "==", "!=", "~="), fc.constantFrom("1.0", "2.3rc1")));
  fc.assert(
    fc.property(clauses, fc.constantFrom("", " ", "\t "), fc.boolean(), (parts, gap, bracketed) => {
      const range = parts.map((part) => part.join(gap)).join(`${gap},${gap}`);
      const words = ["", "My_.Pkg", "[", "B", ",", "a", "]", bracketed && range ? `(${range})` : range, ";", "os_name"];
      expect(parseRequirement([...words, "!=", "'nt'", ""].join(gap))).toEqual({
        name: "my-pkg",
        extras: ["a", "b"],
        specifier: parts.map((part) => part.join("")).join(),
      });
    }),
    { seed: 1 },
  );
});

test("any text is refused with a reason, or has a spelling that reads back the same", () => {
  const tokens = `a 1 1.0 .* - _ [ ] ( ) , ; == === >= ~= < ! + @ ' 'x' '3.1' " extra python_version in not and or constructor`;
  const tail = fc.array(fc.constantFrom(...tokens.split(" "), " ", "\n"), { maxLength: 7 });
  let read = 0;
  fc.assert(
    fc.property(fc.constantFrom("", "a", "a>=1", "a==", "a;", "a;python_version"), tail, (head, rest) => {
      let requirement: ReturnType<typeof parseRequirement>;
      try {
        requirement = parseRequirement(head + rest.join(""));
      } catch (error) {
        expect(error.message).toMatch(/^its? | is (not|neither) a /);
      }
      if (!requirement) return;
      read++;
      expect(parseRequirement(requirementText(requirement))).toEqual(requirement);
    }),
    { seed: 1, numRuns: 5000 },
  );
  expect(read).toBeGreaterThan(100);
});
