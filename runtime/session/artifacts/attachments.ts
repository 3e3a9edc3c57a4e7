import type { Artifacts } from "../../core/artifacts.js";
import type { Content, Part } from "../../core/content.js";
import { type ArtifactLink, linkPart } from "../../values/artifact-link.js";
import { artifactPaths, sessionArtifactName } from "../../values/artifact-names.js";
import { isTextType } from "../../values/media.js";
import { extensionOf, typeOfAttachment, UNKNOWN_TYPE } from "../../values/mime-type.js";
import { numberedUnless } from "../../values/safe-path.js";

/** Even at a token for each byte, a note then stays under 500 of them. */
const PREVIEW_BYTES = 300;
const PREVIEW_LINES = 6;

const IN_UTF_16 = " It is in UTF-16 with a byte order mark, so open it with the encoding utf-16.";
/** A preview cannot show a byte order mark, yet code that ignores one misreads the file. */
const BYTE_ORDER_MARKS = [
  {
    hex: "efbbbf",
    encoding: "utf-8",
    advice: " It has a byte order mark, so open it with the encoding utf-8-sig, or drop its first character.",
  },
  { hex: "fffe", encoding: "utf-16le", advice: IN_UTF_16 },
  { hex: "feff", encoding: "utf-16be", advice: IN_UTF_16 },
];

/** Saves each of a message's files as an artifact, and gives the message with links in their places. */
export async function saveAttachments({ role, parts }: Content, artifacts: Artifacts): Promise<Content> {
  const earlier = await artifacts.list();
  const names = namesOf(parts, new Set(earlier));
  const paths = artifactPaths([...earlier, ...names.values()]);
  const linked: Part[] = [];
  for (const [index, part] of parts.entries()) {
    const name = names.get(index);
    if (name === undefined || !part.inlineData) {
      linked.push(part);
      continue;
    }
    const { data } = part.inlineData;
    const mimeType = typeOfAttachment(name, part.inlineData.mimeType);
    const version = await artifacts.save(name, { inlineData: { mimeType, data } });
    const link = { name, version, mimeType, bytes: Buffer.byteLength(data, "base64") };
    linked.push(linkPart(link, noteOn(link, paths.get(name) ?? name, data)));
  }
  return { role, parts: linked };
}

/** By the index of each file. One that has an earlier message's name is a new version of that. */
function namesOf(parts: readonly Part[], earlier: ReadonlySet<string>): Map<number, string> {
  const given = new Set(parts.map(({ inlineData }) => inlineData?.displayName));
  const names = new Map<number, string>();
  const used = new Set<string>();
  for (const [index, { inlineData }] of parts.entries()) {
    if (!inlineData) continue;
    const { displayName, mimeType } = inlineData;
    const isTaken = (name: string): boolean =>
      used.has(name) || (name !== displayName && (given.has(name) || earlier.has(name)));
    const name = numberedUnless(displayName || `attachment${extensionOf(mimeType)}`, isTaken, sessionArtifactName);
    used.add(name);
    names.set(index, name);
  }
  return names;
}

function noteOn({ mimeType, bytes }: ArtifactLink, path: string, base64: string): string {
  const facts = `The attached file ${JSON.stringify(`/artifacts/${path}`)}: ${mimeType.slice(0, 100)}, ${bytes} bytes.`;
  const head = Buffer.from(base64.slice(0, 2 * PREVIEW_BYTES), "base64").subarray(0, PREVIEW_BYTES);
  const start = head.toString("hex", 0, 16);
  const { encoding = "utf-8", advice = "" } = BYTE_ORDER_MARKS.find(({ hex }) => start.startsWith(hex)) ?? {};
  const text = startAsText(head, encoding);
  if (head.length === 0 || !(isTextType(mimeType) || (mimeType === UNKNOWN_TYPE && text))) return `[${facts}]`;
  if (text === undefined) return `[${facts} It is not in UTF-8, and begins with the bytes ${start}.]`;
  const lines = text.trimEnd().split(/\r\n?|\n/);
  const isWhole = head.length === bytes && lines.length <= PREVIEW_LINES;
  return `[${facts}${advice} ${isWhole ? "It holds" : "It begins"}:\n${lines.slice(0, PREVIEW_LINES).join("\n")}\n]`;
}

/** The start of a file as text, unless it is in another encoding or holds a NUL. A character that was cut in two is left out. */
function startAsText(head: Buffer, encoding: string): string | undefined {
  try {
    const text = new TextDecoder(encoding, { fatal: true }).decode(head, { stream: true });
    return text.includes("\0") ? undefined : text;
  } catch {
    return undefined;
  }
}
