import { isUtf8 } from "node:buffer";
import type { ContentBlock } from "@modelcontextprotocol/server";
import type { SavedVersion } from "../../../core/artifacts.js";
import type { ArtifactStore, SessionKey } from "../../../core/store.js";
import { jsonBytes } from "../../../session/history/shorten.js";
import { isTextType } from "../../../values/media.js";
import { describeSize } from "../../../values/units.js";
import { type LoadedFile, loadFile } from "../../response/made-files.js";
import { textBlock } from "./results.js";

const MOST_FILES = 20;
/** Clients hand an image to their model, and providers refuse the whole request for an empty one or one of another type. */
const IMAGE = /^image\/(png|jpeg|gif|webp)$/;

/** The last of these versions of each artifact, as far as they fit in `mostBytes`, and a note of those that do not. */
export async function fileBlocks(
  artifacts: ArtifactStore,
  key: SessionKey,
  saved: readonly SavedVersion[],
  mostBytes: number,
): Promise<ContentBlock[]> {
  const latest = [...new Map(saved.map((one) => [one.name, one])).values()];
  const blocks: ContentBlock[] = [];
  const leftOut: string[] = [];
  let bytesLeft = mostBytes;
  for (const one of latest.slice(0, MOST_FILES)) {
    const file = await loadFile(artifacts, key, one);
    if (!file) continue;
    const own = file.data.length <= mostBytes ? blocksOf(file) : undefined;
    const bytes = own ? jsonBytes(own) : Infinity;
    if (own && bytes <= bytesLeft) {
      blocks.push(...own);
      bytesLeft -= bytes;
    } else leftOut.push(`${file.name} (${describeSize(Buffer.byteLength(file.data, "base64"))})`);
  }
  if (latest.length > MOST_FILES) leftOut.push(`${latest.length - MOST_FILES} beyond the first ${MOST_FILES}`);
  if (leftOut.length === 0) return blocks;
  return [
    ...blocks,
    textBlock(`These files are saved in the session, but do not fit in this result: ${leftOut.join(", ")}.`),
  ];
}

function blocksOf({ name, mimeType, data }: LoadedFile): ContentBlock[] {
  if (IMAGE.test(mimeType) && data !== "") return [textBlock(`${name}:`), { type: "image", mimeType, data }];
  const uri = Object.assign(new URL("artifact:///"), { pathname: `/${name.replaceAll("%", "%25")}` }).href;
  const bytes = isTextType(mimeType) ? Buffer.from(data, "base64") : undefined;
  const body = bytes && isUtf8(bytes) ? { text: bytes.toString() } : { blob: data };
  return [{ type: "resource", resource: { uri, mimeType, ...body } }];
}
