import type { Part } from "../../runtime/core/content.js";
import { messageOf } from "../../runtime/core/error.js";
import { linkOf } from "../../runtime/values/artifact-link.js";
import { allBytes, rawPath } from "../connection/requests.js";
import type { WireEvent } from "../connection/wire.js";

export interface Message {
  readonly text: string;
  readonly files: readonly File[];
}

/** On the wire, the answer to a pause is the user's content too. */
export function isMessage({ author, content }: WireEvent): boolean {
  return author === "user" && (content?.parts.some((part) => !part.functionResponse) ?? false);
}

/** Stands for a message until the server has stored it. */
export function unsentEvent(runId: string, parts: Part[]): WireEvent {
  return {
    id: runId,
    invocationId: runId,
    author: "user",
    timestamp: Date.now() / 1000,
    content: { role: "user", parts },
    actions: { stateDelta: {}, artifactDelta: {} },
  };
}

export async function partsOf({ text, files }: Message): Promise<Part[]> {
  return [...(text.trim() ? [{ text }] : []), ...(await Promise.all(files.map(partOf)))];
}

/** The part with its bytes in place of a link, since a rewind removes the attachments of the messages that it takes back. */
export async function selfContained(part: Part, artifactsPath: string): Promise<Part> {
  const link = linkOf(part);
  if (!link) return part;
  const bytes = await allBytes(rawPath(artifactsPath, link)).catch((error: unknown) => {
    throw new Error(`${link.name} could not be attached again. ${messageOf(error)}`);
  });
  return partOf(new File([bytes], link.name, { type: link.mimeType }));
}

function partOf(file: File): Promise<Part> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => {
      const data = /;base64,(.*)/.exec(String(reader.result))?.[1] ?? "";
      resolve({ inlineData: { mimeType: file.type || "application/octet-stream", data, displayName: file.name } });
    };
    reader.onerror = () => reject(new Error(`${file.name} could not be read.`));
    reader.readAsDataURL(file);
  });
}
