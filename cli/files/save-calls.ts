import type { ToolContext } from "../../runtime/core/context.js";
import { messageOf } from "../../runtime/core/error.js";
import { sessionKeyText } from "../../runtime/core/store.js";
import { type SandboxResult, withNotice } from "../../runtime/sandbox/results/result.js";
import type { SaveFolder } from "./save-folder.js";

/** Returns the function that writes out the files of a call made outside any turn. If that fails, so does the call. */
export function callSaver(folder: SaveFolder): (result: SandboxResult, ctx: ToolContext) => Promise<SandboxResult> {
  const madeBySession = new Map<string, Map<string, number[]>>();
  return async (result, ctx) => {
    const { files = [] } = result;
    const made = madeBySession.get(sessionKeyText(ctx)) ?? new Map<string, number[]>();
    madeBySession.set(sessionKeyText(ctx), made);
    for (const { name, version } of files) made.set(name, [...(made.get(name) ?? []), version]);
    const names = files.map(({ name }) => name);
    try {
      await folder.save(names, made, ctx.artifacts);
      return result;
    } catch (error) {
      return withNotice({ ...result, status: "failed" }, messageOf(error));
    }
  };
}
