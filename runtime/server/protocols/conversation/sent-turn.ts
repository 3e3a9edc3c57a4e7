import querystring from "node:querystring";
import type { Content, Part } from "../../../core/content.js";
import { jsonBytes } from "../../../session/history/shorten.js";
import type { RequestedRun } from "../../admission/admission.js";
import type { Exchange } from "../../exchange.js";
import { checkSize, parseBody } from "../../request/body.js";
import { Fields } from "../../request/fields.js";
import { checkedBase64, userMessage } from "../../request/sent-parts.js";
import { admitUpload } from "../../request/upload.js";
import { loadFile } from "../../response/made-files.js";
import type { Conversation } from "./conversation.js";
import { artifactAt } from "./shown-files.js";
import { type Skimmed, skim } from "./skim.js";

export interface SentTurn extends Omit<RequestedRun, "userId" | "sessionId" | "mustExist"> {
  readonly message?: Content | undefined;
}

/** A file as a client sends it. */
export interface SentFile {
  /** Where the request has it, for errors. */
  readonly fields: Fields;
  readonly field: string;
  readonly url: string;
  readonly mediaType: string | undefined;
  readonly filename: string | undefined;
}

export interface TurnBody extends Pick<Skimmed, "pageMessages"> {
  /** The log is the truth, so of its `messages` only the last is there. */
  readonly body: Fields;
}

export async function readTurnBody(exchange: Exchange, readsState: (key: string) => boolean): Promise<TurnBody> {
  const bytes = await exchange.bytes((size) => admitUpload(exchange, size));
  const limits = exchange.shapeLimits;
  const { json, pageMessages } = skim(bytes, readsState, limits.values);
  return { body: new Fields(parseBody(json, limits)), pageMessages };
}

/** The run that a chat asks for. `bodyBytes` bounds what it stores, apart from its files. */
export function requestedRun({ exchange, key }: Conversation, sent: SentTurn): RequestedRun {
  const { message, state, clientData } = sent;
  const parts = message?.parts.map(({ inlineData, ...rest }) => [rest, inlineData?.displayName, inlineData?.mimeType]);
  const bytes = jsonBytes([parts, state, clientData]);
  checkSize("the message and the state, without their files,", bytes, exchange.service.limits.bodyBytes);
  return { ...sent, userId: key.userId, sessionId: key.sessionId, mustExist: false };
}

/** The message that the field `name` gave, as text and files. */
export async function sentMessage(
  conversation: Conversation,
  sent: readonly (string | SentFile)[],
  fields: Fields,
  name: string,
): Promise<Content> {
  const parts: Part[] = [];
  let fileBytes = 0;
  for (const one of sent) {
    const part = typeof one === "string" ? { text: one } : await filePart(conversation, one);
    fileBytes += part.inlineData?.data.length ?? 0;
    admitUpload(conversation.exchange, fileBytes);
    parts.push(part);
  }
  return userMessage(parts, fields, name);
}

async function filePart(conversation: Conversation, file: SentFile): Promise<Part> {
  const { fields, field, url, filename } = file;
  const named = filename ? { displayName: filename } : {};
  const [head, type = "", base64] = /^data:([^,;]*)[^,]*?(;base64)?,/i.exec(url.slice(0, 1024)) ?? [];
  // The table of types takes longer to load than a turn takes to run.
  const { typeOfAttachment } = await import("../../../values/mime-type.js");
  const mimeType = typeOfAttachment(filename ?? "", file.mediaType || type);
  if (head !== undefined) {
    const rest = url.slice(head.length);
    const data = base64
      ? checkedBase64(rest, fields, field)
      : Buffer.from(querystring.unescape(rest)).toString("base64");
    return { inlineData: { mimeType, data, ...named } };
  }
  // A message that is sent again takes back the run that saved its files, so they are read before that.
  const saved = artifactAt(url, conversation);
  if (saved === "another session's")
    return fields.refuse(field, "names a file of another session: fetch that file, and send its bytes as a data: URL");
  if (saved) {
    const loaded = await loadFile(conversation.runner.store.artifacts, conversation.key, saved);
    if (!loaded)
      return fields.refuse(field, `names the file ${JSON.stringify(saved.name)}, which this session does not have`);
    return { inlineData: { mimeType: loaded.mimeType, data: loaded.data, displayName: saved.name } };
  }
  if (!/^https?:\/\//i.test(url)) fields.refuse(field, "must be a data: or an http(s): URL");
  return { fileData: { mimeType, fileUri: url, ...named } };
}
