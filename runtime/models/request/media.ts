import { type Content, isMedia, mimeTypeOf, type Part } from "../../core/content.js";
import { AdkError } from "../../core/error.js";
import type { LlmRequest } from "../../core/llm.js";
import { jsonEquals } from "../../values/json.js";
import { artifactText } from "../../values/media.js";
import { actualType, longerSide, plainType } from "./file-format.js";

type Matcher = Pick<RegExp, "test">;

/** The files that an API takes. A text file is sent to every API, as text. */
export interface MediaSupport {
  /** The API's name, for an error. */
  readonly api: string;
  /** The types that it takes as data. */
  readonly data: Matcher;
  /** The types that it takes by their address, and the addresses that it can read. */
  readonly links?: readonly { readonly types: Matcher; readonly addresses: Matcher }[];
  /** The most that a file and an image may take as base64, in MiB. */
  readonly maxMiB: { readonly file: number; readonly image: number };
  readonly maxPixels?: number;
}

/**
 * The request with only such media as the API takes, each under its true type. Other media is an error in the message
 * that the user has just `sent`. Anywhere else it becomes a note, since a stored message cannot be taken back.
 */
export function withReadableMedia(request: LlmRequest, support: MediaSupport, sent: Content | undefined): LlmRequest {
  const { contents } = request;
  const holdsMedia = ({ parts }: Content): boolean => parts.some(isMedia);
  if (!contents.some(holdsMedia)) return request;
  const checked = (content: Content, index: number): Content => {
    if (!holdsMedia(content)) return content;
    const { role, parts } = content;
    const isLast = role === "user" && index === contents.length - 1;
    const readable = parts.map((part): Part => {
      // Another agent's turn is retold as user content too, so the role alone does not tell.
      const isSent = sent?.parts.some((own) => jsonEquals(own, part)) ?? isLast;
      const result = readablePart(part, support, isSent);
      if (typeof result !== "string") return result;
      if (isSent && isLast) throw notTaken(part, `${support.api} does not take ${result}`);
      const text = `[A file (${mimeTypeOf(part)}) is left out here, since this model cannot take it.]`;
      return part.thought ? { text, thought: true } : { text };
    });
    return { role, parts: readable };
  };
  return { ...request, contents: contents.map(checked) };
}

function notTaken({ inlineData }: Part, problem: string): AdkError {
  const name = inlineData?.displayName;
  const advice = name ? `; to let Python read ${JSON.stringify(name)}, give a sandbox the key "artifacts"` : "";
  return new AdkError("model", problem + advice, { code: "unsupported_media" });
}

/** The part as it is sent, or the words for what the API does not take. The provider judges an odd file that `isSent` now. */
function readablePart(part: Part, support: MediaSupport, isSent: boolean): Part | string {
  const { data: types, links, maxMiB, maxPixels } = support;
  const { inlineData, fileData } = part;
  const declared = plainType(mimeTypeOf(part) ?? "");
  if (!inlineData) {
    if (!fileData) return part;
    const isTaken = links?.some((link) => link.types.test(declared) && link.addresses.test(fileData.fileUri));
    return isTaken
      ? { ...part, fileData: { mimeType: declared, fileUri: fileData.fileUri } }
      : `${declared} by its address`;
  }
  const text = artifactText({ inlineData: { ...inlineData, mimeType: declared } });
  if (text !== undefined) return { text: text.trim() ? text : "(an empty file)" };
  if (inlineData.data === "") return `an empty file of type ${declared}`;
  const mimeType = actualType(declared, inlineData.data) ?? (isSent ? declared : undefined);
  if (mimeType === undefined) return `${declared} data whose bytes are not of that type`;
  if (!types.test(mimeType)) return `${mimeType} data`;
  const most = mimeType.startsWith("image/") ? maxMiB.image : maxMiB.file;
  if (inlineData.data.length > most * 2 ** 20) return `${mimeType} data of more than ${most} MiB as base64`;
  if (maxPixels && longerSide(mimeType, inlineData.data) > maxPixels)
    return `${mimeType} data of more than ${maxPixels} pixels a side`;
  // Gemini reads the rate of raw audio from its type's parameters.
  const isRawAudio = /^audio\/(pcm|l16)$/.test(mimeType);
  return { ...part, inlineData: { mimeType: isRawAudio ? inlineData.mimeType : mimeType, data: inlineData.data } };
}
