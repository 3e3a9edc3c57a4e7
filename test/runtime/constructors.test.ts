import { functionTool, modelAgent, scriptedModel } from "adk-gen";
import { expect, test } from "vitest";

const toolWith = (timeoutMs) => functionTool({ name: "slow", timeoutMs, execute: () => null });
const agentWith = (limits) => modelAgent({ name: "a", model: scriptedModel({}), instruction: "Help.", limits });

test.each([Infinity, 2 ** 31, NaN, 0, -1])("a timeout of %s, which would expire at once, is refused", (timeoutMs) => {
  expect(() => toolWith(timeoutMs)).toThrow('the timeoutMs of "slow" must be above 0');
});

test.each([NaN, 0, -1, 1.5])("a limit of %s is refused, as it is in a spec", (limit) => {
  expect(() => agentWith({ turns: limit })).toThrow('limits.turns of "a" must be a whole number');
  expect(() => agentWith({ history: limit })).toThrow('limits.history of "a" must be a whole number');
});

test("the widest timeout and limits are taken", () => {
  expect(toolWith(2 ** 31 - 1).timeoutMs).toBe(2 ** 31 - 1);
  expect(agentWith({ turns: Infinity, history: undefined }).name).toBe("a");
});
