import type { Json, JsonObject } from "../../core/json.js";
import type { ModelPart } from "../../core/llm.js";
import type { Origin } from "../adapter.js";
import { parsedCall } from "../reply/calls.js";
import { ArgumentText } from "./argument-text.js";

/** A whole call or a fragment of one, as the compatible servers really send it. */
export interface CallDelta {
  readonly index?: number | null;
  readonly id?: string | number | null;
  readonly function?: { readonly name?: string | null; readonly arguments?: Json } | null;
  readonly extra_content?: Json;
}

interface Fragment {
  id: string;
  name: string;
  /** The arguments, as JSON text. */
  text: string;
}

interface Call {
  id: string;
  name: string;
  args: ArgumentText;
  /** What the server needs back with the call, such as Gemini's signature. */
  readonly kept: JsonObject;
}

/**
 * Joins the fragments of a reply's calls. Neither the index nor the id can be trusted alone: some servers give every
 * call the same one, some give every fragment a new one, and some give none.
 */
export class ChatCalls {
  readonly #calls: Call[] = [];
  readonly #latestAt = new Map<number, Call>();

  add({ index, id, function: called, extra_content }: CallDelta, isWhole: boolean): void {
    const args = called?.arguments ?? "";
    const fragment = {
      id: String(id ?? ""),
      name: called?.name ?? "",
      text: typeof args === "string" ? args : JSON.stringify(args),
    };
    let call = isWhole ? undefined : this.#continuedBy(fragment, index ?? undefined);
    if (!call) {
      call = { id: "", name: "", args: new ArgumentText(), kept: {} };
      this.#calls.push(call);
    }
    if (typeof index === "number") this.#latestAt.set(index, call);
    call.id ||= fragment.id;
    if (fragment.name !== call.name) call.name += fragment.name;
    addArguments(call, fragment.text);
    if (extra_content) call.kept.extra_content = extra_content;
  }

  parts(origin: Origin): ModelPart[] {
    return this.#calls
      .filter(({ name, args }) => name || args.text)
      .map(({ id, name, args, kept }) => ({
        functionCall: parsedCall(id, name, args.text),
        replay: { ...origin, data: kept },
      }));
  }

  #continuedBy(fragment: Fragment, index: number | undefined): Call | undefined {
    const last = this.#calls.at(-1);
    const latest = index === undefined ? last : this.#latestAt.get(index);
    if (!latest) return !fragment.name && fragment.text && last && !last.args.isComplete() ? last : undefined;
    const isAnothers = fragment.id !== "" && fragment.id !== latest.id;
    const call = (isAnothers && this.#calls.findLast(({ id }) => id === fragment.id)) || latest;
    return startsAnother(fragment, call, index !== undefined) ? undefined : call;
  }
}

/** Only a fragment with a name can start a call. */
function startsAnother({ id, name, text }: Fragment, call: Call, hasIndex: boolean): boolean {
  if (!name || !call.name) return false;
  const hasNewId = id !== "" && call.id !== "" && id !== call.id;
  const hasSameId = id !== "" && id === call.id;
  // A name may itself come in fragments, before any arguments.
  if (name !== call.name) return call.args.text !== "" || hasNewId || (!hasSameId && text !== "");
  if (call.args.text === "") return hasNewId && (text === "" || isComplete(text));
  // An object that is whole in itself, under a new id, is no fragment of a broken call.
  if (!call.args.isComplete()) return hasNewId && text !== "{}" && isComplete(text);
  if (hasSameId) return text !== "" && text !== call.args.text && call.args.text !== "{}";
  return hasNewId || text !== "" || !hasIndex;
}

/** Some servers send `{}` before or after the real arguments, or all of them once more at the end. */
function addArguments(call: Call, more: string): void {
  const { args } = call;
  if (args.text === "{}" && more.trim()) call.args = new ArgumentText(more);
  else if ((more !== "{}" && more !== args.text) || !args.isComplete()) args.add(more);
}

function isComplete(text: string): boolean {
  return new ArgumentText(text).isComplete();
}
