import querystring from "node:querystring";
import type { SavedVersion } from "../../../core/artifacts.js";
import type { Part } from "../../../core/content.js";
import type { Event } from "../../../core/event.js";
import { isGone, savedAs } from "../../../session/artifacts/saved-versions.js";
import { linkOf } from "../../../values/artifact-link.js";
import { loadFile } from "../../response/made-files.js";
import type { Conversation } from "./conversation.js";

/** A file as a page shows it. */
export interface ShownFile {
  readonly mediaType: string;
  readonly url: string;
  readonly filename?: string | undefined;
}

/**
 * An `<img>` cannot send an `Authorization` header, so small artifacts go as `data:` URLs. The client sends those back
 * with every later message, so larger ones, and those past one turn's share, go as addresses.
 */
const INLINE_BYTES = 2 ** 18;
const INLINE_BYTES_PER_TURN = 2 ** 20;

const ADDRESS =
  /(\/apps\/[^/]+\/users\/[^/]+\/sessions\/[^/]+\/artifacts\/)([^/?]+)\?version=(\d+)&raw=true(?:&stamp=[^/&]*)?$/;

/** Gives one turn's files their URLs. Each method resolves to nothing for a file that has been deleted. */
export class ShownFiles {
  readonly #conversation: Conversation;
  #room = INLINE_BYTES_PER_TURN;

  constructor(conversation: Conversation) {
    this.#conversation = conversation;
  }

  /** `part` is one of the event's. */
  async ofPart(part: Part, { actions }: Event): Promise<ShownFile | undefined> {
    const { inlineData, fileData } = part;
    const link = linkOf(part);
    if (link) {
      const { runner, key } = this.#conversation;
      const own = savedAs(actions, link.name);
      const saved = own?.version === link.version ? own : link;
      if (this.#fits(link.bytes)) return this.ofArtifact(saved);
      return (await isGone(runner.store.artifacts, key, saved)) ? undefined : this.#addressed(saved, link.mimeType);
    }
    if (inlineData) return inlined(inlineData, inlineData.displayName);
    return fileData && { mediaType: fileData.mimeType, url: fileData.fileUri, filename: fileData.displayName };
  }

  async ofArtifact(saved: SavedVersion): Promise<ShownFile | undefined> {
    const { runner, key } = this.#conversation;
    const file = await loadFile(runner.store.artifacts, key, saved);
    if (!file) return undefined;
    const bytes = Buffer.byteLength(file.data, "base64");
    if (!this.#fits(bytes)) return this.#addressed(saved, file.mimeType);
    this.#room -= bytes;
    return inlined(file, file.name);
  }

  #fits(bytes: number): boolean {
    return bytes <= Math.min(INLINE_BYTES, this.#room);
  }

  /** A browser shows the picture that it has for a URL, so the stamp gives other bytes another one. */
  #addressed({ name, version, stamp }: SavedVersion, mediaType: string): ShownFile {
    const query = new URLSearchParams({ version: String(version), raw: "true", ...(stamp && { stamp }) });
    const path = `${artifactsPath(this.#conversation)}${encodeURIComponent(name)}?${query}`;
    return { mediaType, url: this.#conversation.exchange.addressOf(path), filename: name };
  }
}

/**
 * The artifact that a URL names, if `ShownFiles` made that URL for this app. The stamp is not read, since a message that
 * is sent again saves its files anew, and the page keeps their first URLs.
 */
export function artifactAt(url: string, conversation: Conversation): SavedVersion | "another session's" | undefined {
  const [, path = "", name, version] = ADDRESS.exec(url) ?? [];
  if (name === undefined || !path.startsWith(`/apps/${encodeURIComponent(conversation.key.appName)}/`))
    return undefined;
  if (path !== artifactsPath(conversation)) return "another session's";
  return { name: querystring.unescape(name), version: Number(version) };
}

function artifactsPath({ key: { appName, userId, sessionId } }: Conversation): string {
  const [app, user, session] = [appName, userId, sessionId].map(encodeURIComponent);
  return `/apps/${app}/users/${user}/sessions/${session}/artifacts/`;
}

/** Whoever saved the file chose its type, so a comma in that must not start the URL's data. */
function inlined({ mimeType, data }: { mimeType: string; data: string }, filename: string | undefined): ShownFile {
  return { mediaType: mimeType, url: `data:${mimeType.replace(/[^\w.+=;/-]/g, "")};base64,${data}`, filename };
}
