import { type Content, type FunctionCall, functionCallsOf, type Part } from "../../core/content.js";
import { type Compaction, type Event, USER } from "../../core/event.js";
import { errorResult, LOST } from "../unanswered.js";
import { applyStep, type Message, mapParts } from "./compaction.js";
import type { Place, Places } from "./places.js";
import { retell } from "./retelling.js";
import { shortenPart } from "./shorten.js";

/** The most of one tool's result that a model is shown, unless its agent says otherwise. */
export const DEFAULT_RESULT_BYTES = 100 * 2 ** 10;

/** An agent's place in the run, which decides what it sees. */
export interface Viewpoint extends Place {
  readonly agentName: string;
}

export interface HistoryStart {
  /** The first event to read. */
  readonly since: number;
  /** The message that stands before it. */
  readonly opening: Content;
  /** Leaves out what other agents say. */
  readonly ownOnly: boolean;
}

/** Providers refuse a request that ends on the model's own turn, as when a loop runs an agent twice. */
const CONTINUE: Content = { role: "user", parts: [{ text: "Continue." }] };

/** The source of an `opening`, which comes from no event in the part of the log that is read. */
const OPENING = -1;

/** A reply's calls, while some have no result. What others say meanwhile is held back until after the results. */
interface OpenReply {
  readonly calls: readonly FunctionCall[];
  readonly results: Map<string, Part>;
  readonly attachments: Part[];
  readonly held: Content[];
}

/**
 * The log as one agent's model sees it. Between compactions it only grows, so a step costs the same at any length.
 * Every call is followed at once by one message with all of its turn's results, in the order of the calls.
 */
export class History {
  /** The source of the message that is being answered. */
  request: number = OPENING;
  /** The provider's count of the prompt before the agent's latest reply, and the index of that reply's event. */
  measured: { readonly tokens: number; readonly source: number } | undefined;
  readonly #places: Places;
  readonly #viewpoint: Viewpoint;
  readonly #resultBytes: number;
  readonly #since: number;
  readonly #ownOnly: boolean;
  #contents: Content[] = [];
  #sources: number[] = [];
  /** For each message, the index of the user's message at or before it. */
  #openings: number[] = [];
  #next: number;
  #open: OpenReply | undefined;
  #wasFiltered = false;

  constructor(places: Places, viewpoint: Viewpoint, resultBytes: number, start?: HistoryStart) {
    const { agentName, branch, isolationScope } = viewpoint;
    this.#places = places;
    this.#viewpoint = { agentName, branch, isolationScope };
    this.#resultBytes = resultBytes;
    this.#ownOnly = start?.ownOnly ?? false;
    this.#next = this.#since = start?.since ?? 0;
    if (start) this.#push(this.#shown(start.opening), OPENING);
  }

  /**
   * The messages, up to date and ready for the agent to speak. With no `limit` it is the live list. With one it is the
   * latest messages: a call stays with its results, and the request and the user's message before them stay too.
   */
  contents(limit?: number): Content[] {
    this.#catchUp();
    return this.#window(this.#contents, limit);
  }

  /** Whether a content filter stopped the agent's latest reply. */
  get wasFiltered(): boolean {
    this.#catchUp();
    return this.#wasFiltered;
  }

  /** The same messages, each with its source. */
  messages(limit?: number): Message[] {
    this.#catchUp();
    return this.#window(this.#all(), limit);
  }

  /** The calls that the agent has made for the request, in the events before this index, whatever has been compacted. */
  callsOfTurn(before: number): FunctionCall[] {
    const events = this.#places.events.slice(Math.max(this.request, this.#since), before);
    return events.filter((event) => this.#isOwn(event)).flatMap(({ content }) => functionCallsOf(content));
  }

  #isOwn({ author, branch, isolationScope }: Event): boolean {
    const own = this.#viewpoint;
    return author === own.agentName && branch === own.branch && isolationScope === own.isolationScope;
  }

  #catchUp(): void {
    const { events } = this.#places;
    const viewpoint = this.#viewpoint;
    if (viewpoint.branch === undefined && viewpoint.isolationScope === undefined) {
      // Nothing runs beside this place, so a session with no branches and no items never needs the index.
      for (let event = events[this.#next]; event; event = events[++this.#next])
        if (event.isolationScope === undefined) this.#read(event);
    } else {
      for (this.#next of this.#places.seenFrom(viewpoint, this.#next)) this.#read(events[this.#next] as Event);
      this.#next = events.length;
    }
    if (!this.#open) this.#endOnOtherSide();
  }

  #all(): Message[] {
    return this.#contents.map((content, index) => ({ content, source: this.#sources[index] as number }));
  }

  /** `items` has one entry for each message. */
  #window<T>(items: T[], limit: number | undefined): T[] {
    if (limit === undefined || items.length <= limit) return items;
    const [contents, openings] = [this.#contents, this.#openings];
    for (let index = openings.length; index < contents.length; index++)
      openings.push(contents[index]?.role === "user" ? index : (openings[index - 1] ?? 0));
    let start = contents.length - limit;
    if (contents[start]?.role === "tool") start--;
    const opening = openings[start] ?? 0;
    const pinned = [...new Set([this.#requestIndex(), opening])].filter((index) => index >= 0 && index < start);
    return [...pinned.sort((a, b) => a - b).map((index) => items[index] as T), ...items.slice(start)];
  }

  /** The request is a user's message, so the search steps from one of those to the one before. */
  #requestIndex(): number {
    let index = this.#openings.at(-1) ?? -1;
    while (index >= 0 && (this.#sources[index] as number) > this.request) index = this.#openings[index - 1] ?? -1;
    return this.#sources[index] === this.request ? index : -1;
  }

  #read(event: Event): void {
    const { content, author, actions, usageMetadata } = event;
    const isOwn = this.#isOwn(event);
    if (isOwn && actions.compaction) this.#compact(actions.compaction);
    if (isOwn && event.finishReason) this.#wasFiltered = event.finishReason === "SAFETY";
    if (actions.rewindNote !== undefined) this.#add({ role: "user", parts: [{ text: actions.rewindNote }] });
    // What a filter stopped would trip it again.
    if (!content || content.parts.length === 0 || event.finishReason === "SAFETY") return;
    if (isOwn) {
      if (usageMetadata?.promptTokenCount)
        this.measured = { tokens: usageMetadata.promptTokenCount, source: this.#next };
      this.#readOwn(content);
    } else if (author === USER) {
      this.request = this.#next;
      this.#add(this.#shown(content));
    } else if (!this.#ownOnly && isPublic(event)) {
      this.#add(this.#retold(event, content));
    }
  }

  #readOwn(content: Content): void {
    if (content.role === "tool") {
      this.#readResults(this.#shown(content).parts);
      return;
    }
    // Only an imported log goes on past a call that has no result.
    if (this.#open) this.#close(this.#open);
    if (content.role === "model") this.#endOnOtherSide();
    this.#push(content);
    const calls: FunctionCall[] = [];
    for (const part of content.parts) if (part.functionCall) calls.push(part.functionCall);
    if (calls.length > 0) this.#open = { calls, results: new Map(), attachments: [], held: [] };
  }

  #readResults(parts: readonly Part[]): void {
    const open = this.#open;
    if (!open) return;
    for (const part of parts) {
      if (part.functionResponse) open.results.set(part.functionResponse.id, part);
      else open.attachments.push(part);
    }
    if (open.calls.every(({ id }) => open.results.has(id))) this.#close(open);
  }

  #close({ calls, results, attachments, held }: OpenReply): void {
    const parts = calls.map((call) => results.get(call.id) ?? errorResult(call, LOST));
    for (const attachment of attachments) parts.push(attachment);
    this.#push({ role: "tool", parts });
    for (const content of held) this.#push(content);
    this.#open = undefined;
  }

  /** The lists are replaced and not changed, since an earlier request may still hold them. */
  #compact({ steps, request }: Compaction): void {
    const messages = steps.reduce((kept, step) => applyStep(kept, step, request), this.#all());
    this.#contents = messages.map(({ content }) => content);
    this.#sources = messages.map(({ source }) => source);
    this.#openings = [];
    this.measured = undefined;
  }

  /** The message with each result cut to the limit. */
  #shown(content: Content): Content {
    return mapParts(content, (part) => (part.functionResponse ? shortenPart(part, this.#resultBytes) : part));
  }

  #retold(event: Event, content: Content): Content {
    const known = retellings.get(event);
    if (known?.resultBytes === this.#resultBytes) return known.content;
    const retelling = retell(event.author, this.#shown(content));
    retellings.set(event, { resultBytes: this.#resultBytes, content: retelling });
    return retelling;
  }

  #add(content: Content): void {
    if (content.parts.length === 0) return;
    if (this.#open) this.#open.held.push(content);
    else this.#push(content);
  }

  #push(content: Content, source = this.#next): void {
    this.#contents.push(content);
    this.#sources.push(source);
  }

  #endOnOtherSide(): void {
    if (this.#contents.at(-1)?.role === "model") this.#push(CONTINUE, this.#sources.at(-1));
  }
}

/** Agents are mostly told the same, so a large result is written out once for them all. */
const retellings = new WeakMap<Event, { readonly resultBytes: number; readonly content: Content }>();

/** A rejected answer and the request to correct it are for their own agent. A step's value in words is for the user. */
function isPublic({ turnComplete, content, actions }: Event): boolean {
  return turnComplete !== false && content?.role !== "user" && !(actions.givesValue && content?.role === "model");
}
