import type { ContentBlock, ContentBlockParam, TextBlockParam } from "@anthropic-ai/sdk/resources/messages/messages";
import type { Part } from "../../core/content.js";
import type { WebSource } from "../../core/llm.js";
import type { Origin } from "../adapter.js";
import { type Page, replayFor, sourcesOf } from "../request/conversion.js";
import type { MessagePair } from "../request/message-pairs.js";

/** The first version of the tool, since the later ones need a newer model and run code on the server. */
export const SEARCH_TOOL = { type: "web_search_20250305", name: "web_search" } as const;

export function sourcesIn(blocks: readonly ContentBlock[]): WebSource[] | undefined {
  const cited = blocks
    .flatMap((block) => (block.type === "text" && block.citations) || [])
    .filter((citation) => citation.type === "web_search_result_location");
  return sourcesOf(cited, blocks.flatMap(pagesIn));
}

/** A search that failed has an error in place of its list. */
function pagesIn(block: ContentBlock | ContentBlockParam): Page[] {
  return block.type === "web_search_tool_result" && Array.isArray(block.content) ? block.content : [];
}

/** The id of the search that a block asks for or answers. */
export function searchIdOf(block: ContentBlockParam | undefined): string | undefined {
  if (block?.type === "web_search_tool_result") return block.tool_use_id;
  return block?.type === "server_tool_use" && block.name === SEARCH_TOOL.name ? block.id : undefined;
}

/**
 * The searches of a history that can be sent back. One that is asked for beside a call may get its result only in the
 * next reply, which a fallback or a compaction can take away, and the API refuses either half alone.
 */
export class SearchReplay {
  readonly #origin: Origin;
  readonly #whole = new Set<string>();
  readonly #pages = new Set<Page["url"]>();

  constructor(pairs: readonly MessagePair[], origin: Origin) {
    this.#origin = origin;
    let open = new Set<string>();
    for (const { said, reply } of pairs) {
      const earlier = said.length === 0 ? open : new Set<string>();
      // The last pair has no reply, and the server goes on with what is still open.
      if (reply.length === 0) for (const id of earlier) this.#whole.add(id);
      open = new Set();
      for (const part of reply) {
        const block = this.#blockOf(part);
        const id = searchIdOf(block);
        if (id === undefined) continue;
        if (block?.type === "server_tool_use") open.add(id);
        else if (open.delete(id) || earlier.has(id)) this.#whole.add(id);
      }
    }
  }

  /** The blocks for a part of a search or for a text that cites one, and `undefined` for any other part. */
  blocksOf(part: Part): ContentBlockParam[] | undefined {
    const block = this.#blockOf(part);
    const id = searchIdOf(block);
    if (!block || id === undefined) return this.#citing(part);
    if (!this.#whole.has(id)) return [];
    for (const { url } of pagesIn(block)) this.#pages.add(url);
    return [block];
  }

  /** The API refuses a citation of a page that it has not been sent. */
  #citing(part: Part): TextBlockParam[] | undefined {
    const blocks = replayFor(part, this.#origin)?.cited as TextBlockParam[] | undefined;
    if (!blocks || blocks.map(({ text }) => text).join("") !== part.text) return undefined;
    const isSent = blocks.every(({ citations }) =>
      (citations ?? []).every((one) => "url" in one && this.#pages.has(one.url)),
    );
    return isSent ? blocks.filter(({ text }) => text.trim()) : undefined;
  }

  #blockOf(part: Part): ContentBlockParam | undefined {
    return replayFor(part, this.#origin)?.block as ContentBlockParam | undefined;
  }
}
