import { type Content, mimeTypeOf, type Part } from "../core/content.js";
import type { LlmRequest } from "../core/llm.js";

/** The cause of the error for a part that an API cannot take. It does not show the part's bytes when it is logged. */
export class UnsupportedMedia {
  readonly #part: Part;

  constructor(part: Part) {
    this.#part = part;
  }

  isLike(part: Part): boolean {
    return mimeTypeOf(part) === mimeTypeOf(this.#part) && !part.fileData === !this.#part.fileData;
  }
}

/**
 * The request with a note in place of the media that `error` refused, or `undefined` if the user has just sent it.
 * A stored message cannot be taken back, so without this one attachment would fail every later turn.
 */
export function withoutEarlierMedia(request: LlmRequest, error: unknown): LlmRequest | undefined {
  const refused = error instanceof Error && error.cause;
  if (!(refused instanceof UnsupportedMedia)) return undefined;
  const holdsIt = ({ parts }: Content): boolean => parts.some((part) => refused.isLike(part));
  const last = request.contents.at(-1);
  if ((last?.role === "user" && holdsIt(last)) || !request.contents.some(holdsIt)) return undefined;
  const noted = (part: Part): Part =>
    refused.isLike(part)
      ? { text: `[A file (${mimeTypeOf(part)}) is left out here, since this model cannot take it.]` }
      : part;
  return {
    ...request,
    contents: request.contents.map((content) =>
      holdsIt(content) ? { ...content, parts: content.parts.map(noted) } : content,
    ),
  };
}
