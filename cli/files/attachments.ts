import { readFileSync, statSync } from "node:fs";
import { basename } from "node:path";
import { type Content, content, inlineData, type Part } from "../../runtime/core/content.js";
import { typeOfFile } from "../../runtime/values/mime-type.js";
import { describeSize } from "../../runtime/values/units.js";
import { CommandError } from "../exit.js";
import { whyUnreadable } from "../project-files.js";

/** A message's files may be stored as one text of base64, and V8 makes none of more than 512 MiB. */
const MAX_BYTES = 256 * 2 ** 20;

export interface Attachment {
  readonly file: string;
  /** Default: the file's own name, without its folder. */
  readonly name?: string;
}

/** The files as parts of one message, each with its name and the type of its extension. */
export function readAttachments(attachments: readonly Attachment[]): Part[] {
  let total = 0;
  return attachments.map(({ file, name = basename(file) }) => {
    const refusal = (why: string): CommandError => new CommandError(`cannot attach ${file}: ${why}`);
    try {
      const stats = statSync(file);
      if (!stats.isFile()) throw refusal("it is not a file");
      total += stats.size;
      if (total > MAX_BYTES) throw refusal(`a message's files may come to ${describeSize(MAX_BYTES)} at most`);
      return inlineData(typeOfFile(name), readFileSync(file), name);
    } catch (error) {
      throw error instanceof CommandError ? error : refusal(whyUnreadable(error));
    }
  });
}

/** Files need no words beside them. */
export function messageWith(text: string, files: readonly Part[]): string | Content {
  if (files.length === 0) return text;
  return text.trim() === "" ? content("user", ...files) : content("user", text, ...files);
}
