import { type McpToolsetOptions, mcpToolset } from "adk-gen";
import { onTestFinished } from "vitest";
import { packageFile } from "../../runtime/machine/package-file.js";

/** A toolset whose tools are called directly, as concurrent runs call them. */
export function opened(server: object) {
  const set = mcpToolset({ name: "s", ...server } as McpToolsetOptions);
  onTestFinished(() => set.close());
  const attached = [];
  const context = (signal = new AbortController().signal) => ({ signal, attach: (part) => attached.push(part) });
  const list = async () =>
    Object.fromEntries(
      (await set.tools(context())).map((tool) => [
        tool.name,
        (args = {}, signal?: AbortSignal) => tool.execute(args, context(signal)),
      ]),
    );
  return { set, list, attached };
}

export function child(file: string, ...args: string[]) {
  return { command: process.execPath, args: [packageFile(`test/mcp/${file}`), ...args] };
}
