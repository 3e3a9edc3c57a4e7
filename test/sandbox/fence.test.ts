import { oneShotExecutor } from "adk-gen";
import { afterAll, expect, test } from "vitest";

const python = oneShotExecutor();
afterAll(() => python.stop());

test.each([
  "```python\n6 * 7\n```",
  "\n```\r\n6 * 7\r\n```\r\n",
  "  ```py\n  x = 6\n  x * 7\n  ```",
  "```python\n6 * 7```",
  "```python\n6 * 7",
  "~~~python\n6 * 7\n~~~",
  "````python\nlen('''\n```\n''') + 37\n````",
  "```python 6 * 7```",
  "`6 * 7`",
  "len('''\n```python\n```\n''') + 27",
  "~~~~42",
])("%j gives 42", async (code) => {
  expect(await python.execute({ code })).toMatchObject({ status: "success", output: 42 });
});

test("a traceback counts lines as the model wrote them", async () => {
  expect((await python.execute({ code: "```python\nx = 1\n1 / 0\n```" })).stderr).toMatch(/line 3.*\n +1 \/ 0/);
});
