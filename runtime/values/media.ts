import type { Part } from "../core/content.js";

/** An artifact's text, whether it was saved as text or as the bytes of a text file. */
export function artifactText({ text, inlineData }: Part): string | undefined {
  if (!inlineData || !isTextType(inlineData.mimeType)) return text;
  return new TextDecoder().decode(Buffer.from(inlineData.data, "base64"));
}

export function isTextType(mimeType: string): boolean {
  return /^text\/|[/+](json|xml|yaml)\b/.test(mimeType);
}
