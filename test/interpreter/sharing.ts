import { readFileSync } from "node:fs";
import { join } from "node:path";
import { functionTool } from "../../runtime/index.js";
import { folderWith, sandboxWith } from "../sandbox/harness.js";

/** Two sessions on one folder. The first can have the second run code in the middle of its own call, with `meanwhile`. */
export function sharing(files: Record<string, string> = {}, access: object = { access: "read-write", shared: true }) {
  const from = folderWith(files);
  const options = { mode: "repl", mounts: { "/a": { from, ...access } } } as const;
  const other = sandboxWith(options);
  const meanwhile = functionTool<{ code: string }>({
    name: "meanwhile",
    parameters: { type: "object", properties: { code: { type: "string" } } },
    async execute({ code }) {
      const { status, output, stderr } = await other.run(code);
      return status === "success" ? output : stderr.trim().split("\n").at(-1);
    },
  });
  const one = sandboxWith({ ...options, functions: [meanwhile] });
  return { one, other, from, text: (name: string) => readFileSync(join(from, name), "utf8") };
}
