import { bytesOf, type Part } from "../core/content.js";

/** An artifact's text, whether it was saved as text or as the bytes of a text file. */
export function artifactText({ text, inlineData }: Part): string | undefined {
  if (!inlineData || !isTextType(inlineData.mimeType)) return text;
  return new TextDecoder().decode(Buffer.from(inlineData.data, "base64"));
}

/** An artifact that is only an address has no bytes. */
export function artifactBytes(artifact: Part): Uint8Array | undefined {
  return artifact.text === undefined ? bytesOf(artifact) : Buffer.from(artifact.text);
}

/** A media type in lower case, without its parameters. */
export function essenceOf(mediaType: string): string {
  return mediaType.replace(/;.*/s, "").trim().toLowerCase();
}

export function isTextType(mimeType: string): boolean {
  return /^text\/|[/+](json|xml|yaml)\b/.test(mimeType);
}

/** Providers take little more than this in one request. */
const MAX_SHOWN_BYTES = 10 * 2 ** 20;

/** Whether a model is given an artifact itself, beside its note. */
export function isShownToModels({ mimeType, bytes }: { readonly mimeType: string; readonly bytes: number }): boolean {
  return bytes <= MAX_SHOWN_BYTES && /^(image\/(png|jpe?g|gif|webp|hei[cf])|application\/pdf)\b/i.test(mimeType);
}
