import { CommandError, EXIT } from "./exit.js";

export function checkModelOption({ script, model }: { readonly script?: string; readonly model?: string }): void {
  if (script !== undefined && model !== undefined)
    throw new CommandError("--script replaces the model, so it cannot be used with --model", EXIT.usage);
}
