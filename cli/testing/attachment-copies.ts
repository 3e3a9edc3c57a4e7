import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, posix } from "node:path";
import { SPEC_FILE } from "../../generator/names.js";
import type * as Written from "../../generator/source/spec-types.js";
import type { Artifacts } from "../../runtime/core/artifacts.js";
import { bytesOf, isMedia, type Part } from "../../runtime/core/content.js";
import { type Event, USER } from "../../runtime/core/event.js";
import { linkOf } from "../../runtime/values/artifact-link.js";
import { foldedName, isWindowsDevice } from "../../runtime/values/host-names.js";
import { extensionOf } from "../../runtime/values/mime-type.js";
import { numberedUnless, safePath } from "../../runtime/values/safe-path.js";

/** Where a saved test finds one attachment, and the bytes to put there. */
export interface AttachmentCopy {
  /** From the spec's folder. */
  readonly file: string;
  readonly name: string;
  readonly bytes: Uint8Array;
}

/** A copy for each file of the user's messages whose bytes can be had, in a new folder that is named after the test. */
export async function planCopies(
  specFile: string,
  testName: string,
  events: readonly Event[],
  artifacts: Pick<Artifacts, "load">,
): Promise<Map<Part, AttachmentCopy>> {
  const exists = (folder: string): boolean => existsSync(join(dirname(specFile), "attachments", folder));
  const folder = numberedUnless(testName.trim(), exists, portableName);
  const taken = new Set<string>();
  const copies = new Map<Part, AttachmentCopy>();
  const parts = events.flatMap(({ author, content }) => (author === USER ? (content?.parts ?? []) : []));
  for (const part of parts.filter(isMedia)) {
    const link = linkOf(part);
    const bytes = bytesOf((link && (await artifacts.load(link.name, link.version))) ?? part);
    if (!bytes) continue;
    const name =
      link?.name ?? (part.inlineData?.displayName || `attachment${extensionOf(part.inlineData?.mimeType ?? "")}`);
    const file = numberedUnless(name, (other) => taken.has(foldedName(other)), portableName);
    taken.add(foldedName(file));
    copies.set(part, { file: `attachments/${folder}/${file}`, name, bytes });
  }
  return copies;
}

export function writeCopies(specFile: string, copies: Iterable<AttachmentCopy>): void {
  for (const { file, bytes } of copies) {
    const path = join(dirname(specFile), file);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, bytes, { flag: "wx" });
  }
}

/** The copy as an entry of a turn's `attach`. */
export function attachEntry({ file, name }: AttachmentCopy): Written.Attachment {
  return posix.basename(file) === name ? file : { file, name };
}

/** The copies are committed, so their names must suit every system, and must not pass for the project's specs or code. */
function portableName(name: string): string {
  const escaped = name.replace(/[^\p{L}\p{M}\p{N} ._()-]|^\.|[. ]$/gu, "_");
  const plain = isWindowsDevice(escaped) ? `_${escaped}` : escaped;
  return safePath(SPEC_FILE.test(plain) || /\.[cm]?tsx?$|^package\.json$/.test(plain) ? `${plain}.txt` : plain);
}
