import { expect, test } from "vitest";
import { sandboxWith } from "../sandbox/harness.js";

const javascript = sandboxWith({ engine: "quickjs" });
const DATE = "new Date('2024-03-05T14:07:09Z')";

test.each([
  ["['b', 'A', 'a', 'B', 'é', 'f'].sort((a, b) => a.localeCompare(b)).join('')", "aAbBéf"],
  [
    "['a10'.localeCompare('a2', undefined, { numeric: true }), 'a'.localeCompare('Á', 'en', { sensitivity: 'base' })]",
    [1, 0],
  ],
  ["['ä'.localeCompare('z', 'de'), 'ä'.localeCompare('z', ['sv'])]", [-1, 1]],
  [
    "[1234.5, -0, NaN, 10n ** 20n].map((n) => n.toLocaleString())",
    ["1,234.5", "-0", "NaN", "100,000,000,000,000,000,000"],
  ],
  ["1234.5.toLocaleString('en-US', { style: 'currency', currency: 'USD' })", "$1,234.50"],
  ["[1234.5, null, 2].toLocaleString('de', { minimumFractionDigits: 2 })", "1.234,50,,2,00"],
  [`${DATE}.toLocaleString()`, "3/5/2024, 2:07:09 PM"],
  [`${DATE}.toLocaleDateString('en-US', { month: 'long' })`, "March"],
  [`${DATE}.toLocaleDateString('en-GB', { hour: '2-digit' })`, "05/03/2024, 14"],
  [`${DATE}.toLocaleTimeString('en-US', { timeZone: 'Asia/Tokyo' })`, "11:07:09 PM"],
  [`${DATE}.toLocaleString('zz', { dateStyle: 'medium', timeZone: undefined })`, "Mar 5, 2024"],
  ["new Date(NaN).toLocaleDateString()", "Invalid Date"],
  ["['i'.toLocaleUpperCase('tr'), 'I'.toLocaleLowerCase()]", ["İ", "i"]],
])("%s is %j", async (code, output) => {
  expect(await javascript.value(code)).toEqual(output);
});

test.each([
  ["1..toLocaleString('en_US')", /^RangeError: /],
  ["1..toLocaleString('en', { style: 'currency' })", /^TypeError: Currency code is required/],
  ["1..toLocaleString('en', { maximumFractionDigits: NaN })", /^RangeError: maximumFractionDigits/],
  [`${DATE}.toLocaleDateString('en', { timeStyle: 'short' })`, /^TypeError: .*timeStyle/],
  ["'a'.localeCompare('a'.repeat(100_001))", /^RangeError: .* at most 100000 characters/],
  ["'a'.localeCompare('b', Array(999).fill('en'))", /^RangeError: .* at most 1000 characters/],
])("%s is refused", async (code, error) => {
  expect(await javascript.failure(code)).toMatch(error);
});
