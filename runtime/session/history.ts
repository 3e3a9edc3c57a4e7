import { type Content, isMedia, type Part } from "../core/content.js";
import { type Event, USER } from "../core/event.js";

/** An agent's place in the run, which decides what it sees. */
export interface Viewpoint {
  readonly agentName: string;
  readonly branch: string | undefined;
  readonly isolationScope: string | undefined;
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

/**
 * The log as one agent's model sees it. It only grows, so a step costs the same at any length.
 * Every call is followed at once by one message with all of its turn's results, in the order of the calls.
 */
export class History {
  readonly #events: readonly Event[];
  readonly #viewpoint: Viewpoint;
  readonly #ownOnly: boolean;
  readonly #contents: Content[];
  /** For each message, the index of the user's message at or before it. */
  readonly #openings: number[] = [];
  #next: number;
  #open: { calls: string[]; results: Part[]; attachments: Part[]; held: Content[] } | undefined;

  constructor(events: readonly Event[], viewpoint: Viewpoint, start?: HistoryStart) {
    this.#events = events;
    this.#viewpoint = viewpoint;
    this.#ownOnly = start?.ownOnly ?? false;
    this.#contents = start ? [start.opening] : [];
    this.#next = start?.since ?? 0;
  }

  /** The live list, brought up to date and ready for the agent to speak. */
  contents(): Content[] {
    for (let event = this.#events[this.#next]; event; event = this.#events[++this.#next]) this.#read(event);
    if (!this.#open) this.#endOnOtherSide();
    return this.#contents;
  }

  /** The last `limit` messages. A call stays with its results, and the user's message before them stays too. */
  recent(limit: number): Content[] {
    const contents = this.contents();
    const openings = this.#openings;
    for (let index = openings.length; index < contents.length; index++)
      openings.push(contents[index]?.role === "user" ? index : (openings[index - 1] ?? 0));
    let start = contents.length - limit;
    if (start <= 0) return contents;
    if (contents[start]?.role === "tool") start--;
    const opening = openings[start] ?? 0;
    return [...contents.slice(opening, Math.min(opening + 1, start)), ...contents.slice(start)];
  }

  #read(event: Event): void {
    const { content, author, branch, isolationScope } = event;
    const viewpoint = this.#viewpoint;
    if (!content || content.parts.length === 0 || isolationScope !== viewpoint.isolationScope) return;
    if (author === viewpoint.agentName && branch === viewpoint.branch) this.#readOwn(content);
    else if (author === USER) this.#add(content);
    else if (!this.#ownOnly && isPublic(event) && !areSiblings(branch, viewpoint.branch))
      this.#add(retold(event, content));
  }

  #readOwn(content: Content): void {
    if (content.role === "tool") {
      this.#readResults(content.parts);
      return;
    }
    if (content.role === "model") this.#endOnOtherSide();
    this.#contents.push(content);
    const calls: string[] = [];
    for (const part of content.parts) if (part.functionCall) calls.push(part.functionCall.id);
    if (calls.length > 0) this.#open = { calls, results: [], attachments: [], held: [] };
  }

  #readResults(parts: readonly Part[]): void {
    const open = this.#open;
    if (!open) return;
    for (const part of parts) (part.functionResponse ? open.results : open.attachments).push(part);
    if (open.results.length < open.calls.length) return;
    const results = open.results.length > 1 ? inOrderOf(open.calls, open.results) : open.results;
    this.#contents.push({ role: "tool", parts: results.concat(open.attachments) });
    for (const held of open.held) this.#contents.push(held);
    this.#open = undefined;
  }

  #add(content: Content): void {
    if (content.parts.length > 0) (this.#open?.held ?? this.#contents).push(content);
  }

  #endOnOtherSide(): void {
    if (this.#contents.at(-1)?.role === "model") this.#contents.push(CONTINUE);
  }
}

function inOrderOf(calls: readonly string[], results: Part[]): Part[] {
  const places = new Map(calls.map((id, place) => [id, place]));
  const placeOf = (part: Part): number => places.get(part.functionResponse?.id ?? "") ?? -1;
  return results.sort((a, b) => placeOf(a) - placeOf(b));
}

/** A rejected answer and the request to correct it concern their own agent alone. */
function isPublic(event: Event): boolean {
  return event.turnComplete !== false && event.content?.role !== "user";
}

/** Whether two places, each a path of `parallel:branch` steps, first differ in the branch of one parallel agent. */
function areSiblings(left: string | undefined, right: string | undefined): boolean {
  if (left === undefined || right === undefined) return false;
  let inBranchName = false;
  for (let at = 0; at <= left.length && at <= right.length; at++) {
    const mine = left[at] ?? "/";
    if (mine !== (right[at] ?? "/")) return inBranchName;
    if (mine === ":" || mine === "/") inBranchName = mine === ":";
  }
  return false;
}

/** Every agent is told the same, so a large result is written out once for them all. */
const retellings = new WeakMap<Event, Content>();

/** Another agent's turn as user content, since a model takes every `model` turn for its own. */
function retold(event: Event, content: Content): Content {
  const { author } = event;
  const retell = (part: Part): Part[] => {
    const { text, functionCall: call, functionResponse: result } = part;
    if (call) return [{ text: `[${author}] called ${call.name} with ${JSON.stringify(call.args)}` }];
    if (result) return [{ text: `[${author}] got from ${result.name}: ${JSON.stringify(result.response)}` }];
    if (isMedia(part)) return [part];
    return text && !part.thought ? [{ text: `[${author}] said: ${text}` }] : [];
  };
  const retelling = retellings.get(event) ?? { role: "user", parts: content.parts.flatMap(retell) };
  retellings.set(event, retelling);
  return retelling;
}
