import { oneShotExecutor } from "adk-gen";
import { expect, test } from "vitest";
import { javascriptNameProblem } from "../../runtime/sandbox/javascript/names.js";

test("no host function can take the name of one of the interpreter's globals", async () => {
  await using js = oneShotExecutor({ engine: "quickjs" });
  const { output } = await js.execute({ code: "Object.getOwnPropertyNames(globalThis)" });
  expect(output).toContain("JSON");
  expect(output.filter((name) => !javascriptNameProblem(name))).toEqual([]);
});
