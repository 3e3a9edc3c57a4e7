import { oneShotExecutor } from "adk-gen";
import { expect, test } from "vitest";

test.each([
  ["`1+1`", "1+1"],
  ["`a` + `b`", "ab"],
  ["```js 1+1```", 2],
  ["```ts\n(1 as number) + 1\n```", 2],
])("a fence is taken off JavaScript, and a template literal is no fence: %j", async (code, expected) => {
  await using js = oneShotExecutor({ engine: "quickjs" });
  expect((await js.execute({ code })).output).toBe(expected);
});
