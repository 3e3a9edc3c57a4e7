import { functionResponsesOf, sequenceAgent, textOf } from "adk-gen";
import fc from "fast-check";
import { expect, test } from "vitest";
import { jsonBytes, shortenObject } from "../../runtime/session/history/shorten.js";
import { calls, runnerOf, scripted, tool } from "../support/agents.js";

const DONE = { text: "Done." };
const LINES = Array.from({ length: 200_000 }, (_, n) => `line ${n}`);

async function shownOf(result, limits = undefined) {
  const agent = scripted("a", [calls("t"), DONE], { tools: [tool("t", () => result)], limits });
  const runner = runnerOf(agent);
  await runner.say("Go");
  expect(await runner.results()).toEqual([result]);
  return functionResponsesOf(agent.requests[1].contents.at(-1))[0].response;
}

test("a model sees the start and the end of a large field, and the small ones whole", async () => {
  const shown = await shownOf({ status: "failed", stdout: LINES.join("\n"), stderr: "ZeroDivisionError" });
  expect(shown).toMatchObject({ status: "failed", stderr: "ZeroDivisionError" });
  expect(shown.stdout).toMatch(/^line 0\n.*\n\[… \d+ characters are cut here …\]\n.*\nline 199999$/s);
  expect(jsonBytes(shown)).toBeLessThanOrEqual(102_400);
  expect(jsonBytes(shown)).toBeGreaterThan(102_000);
});

test("a list keeps whole items at both ends, and says how many are cut", async () => {
  const { rows } = await shownOf({ rows: LINES }, { resultBytes: 256 });
  const cut = 200_000 - (rows.length - 1);
  expect([rows[0], rows.at(-1)]).toEqual(["line 0", "line 199999"]);
  expect(rows).toContain(`[… ${cut} items are cut here …]`);
});

test("another agent's result is cut to the reader's own limit", async () => {
  const first = scripted("first", [calls("t"), DONE], { tools: [tool("t", () => "x".repeat(5000))] });
  const second = scripted("second", [DONE], { limits: { resultBytes: 300 } });
  await runnerOf(sequenceAgent({ name: "both", agents: [first, second] })).say("Go");
  expect(textOf(second.requests[0].contents[2])).toMatch(/^\[first\] got from t: .{200,300}$/);
});

test("no result is shown past the limit, or with half a character", () => {
  const text = fc.tuple(fc.string({ unit: "grapheme" }), fc.nat(300)).map(([piece, times]) => piece.repeat(times));
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      text,
      fc.integer(),
      fc.array(tie("value"), { maxLength: 12 }),
      fc.dictionary(text, tie("value")),
    ),
  }));
  fc.assert(
    fc.property(fc.dictionary(fc.string(), value), fc.integer({ min: 256, max: 20_000 }), (result, bytes) => {
      const shown = shortenObject(result, bytes);
      expect(jsonBytes(shown)).toBeLessThanOrEqual(bytes);
      expect(JSON.stringify(shown)).not.toMatch(/(?<!\\)\\ud[89a-f]/);
      expect(shown === result).toBe(jsonBytes(result) <= bytes);
    }),
    { seed: 12, numRuns: 150 },
  );
});

test("large results of one reply are stored in events of their own, and reach the model together", async () => {
  const tools = [tool("big", () => "x".repeat(700_000)), tool("small", () => 1)];
  const agent = scripted("a", [calls("big", "small", "big", "big"), DONE], { tools });
  const runner = runnerOf(agent);
  await runner.say("Go");
  const namesIn = ({ content }) => functionResponsesOf(content).map(({ name }) => name);
  expect((await runner.events()).slice(2, -1).map(namesIn)).toEqual([["big", "small"], ["big"], ["big"]]);
  expect(namesIn({ content: agent.requests[1].contents.at(-1) })).toEqual(["big", "small", "big", "big"]);
});
