import { type FunctionCall, isMedia } from "../../../core/content.js";
import type { Event, PendingCall } from "../../../core/event.js";
import type { Json, JsonObject } from "../../../core/json.js";
import type { WebSource } from "../../../core/llm.js";
import { denied } from "../../../session/unanswered.js";
import { type Approval, boundedReason } from "../../../turn/plan-turn.js";
import { getOwn, jsonEquals } from "../../../values/json.js";
import { filesMadeBy } from "../../response/made-files.js";
import type { Conversation } from "./conversation.js";
import { Passages, type PassageUpdate } from "./passages.js";
import { type ShownFile, ShownFiles } from "./shown-files.js";

/** One thing that a chat shows. `eventId` is that of the event which brought it. */
export type Update =
  | PassageUpdate
  /** A call is told again if it waits for approval with other arguments, such as with their defaults. */
  | { readonly kind: "call"; readonly call: FunctionCall; readonly eventId: string }
  | { readonly kind: "result"; readonly id: string; readonly response: JsonObject; readonly outcome: Outcome }
  /** It is followed by the calls that wait and have not been told as they will run, and then by a question for each. */
  | { readonly kind: "pause"; readonly waiting: readonly PendingCall[] }
  | { readonly kind: "question"; readonly call: PendingCall }
  | ({ readonly kind: "answer" } & Approval)
  | { readonly kind: "file"; readonly id: string; readonly file: ShownFile }
  | { readonly kind: "source"; readonly id: string; readonly source: WebSource }
  | { readonly kind: "output"; readonly value: Json };

type Outcome = "done" | "failed" | "denied";

/**
 * Turns one turn's events into what a chat shows. The work of code, of an agent that is called as a tool and of a map's
 * items is left out, but for its files and the calls in it that need approval.
 */
export class Narrator {
  readonly #passages = new Passages();
  readonly #files: ShownFiles;
  /** The calls that have been told, and have no result yet. */
  readonly #open = new Map<string, { args: JsonObject; isInner: boolean; isAsked: boolean }>();

  constructor(conversation: Conversation) {
    this.#files = new ShownFiles(conversation);
  }

  async tell(event: Event): Promise<Update[]> {
    const updates = this.tellWithoutFiles(event);
    if (event.partial) return updates;
    const add = (file: ShownFile | undefined): void => {
      if (file) updates.push({ kind: "file", id: `${event.id}-${updates.length}`, file });
    };
    if (isSaid(event))
      for (const part of event.content?.parts.filter(isMedia) ?? []) add(await this.#files.ofPart(part, event));
    for (const saved of filesMadeBy(event)) add(await this.#files.ofArtifact(saved));
    return updates;
  }

  /** For an event that the client has had already. */
  tellWithoutFiles(event: Event): Update[] {
    const { id: eventId, content, actions, sources = [], output } = event;
    const updates: Update[] = [];
    if (isSaid(event)) {
      updates.push(...this.#passages.tell(event));
      for (const { functionCall } of content?.parts ?? [])
        if (functionCall) updates.push(this.#call(functionCall, eventId, false));
      for (const [index, source] of sources.entries())
        updates.push({ kind: "source", id: `${eventId}-source-${index}`, source });
      if (output !== undefined) updates.push({ kind: "output", value: output });
    }
    for (const { functionResponse: result } of content?.parts ?? []) {
      if (!result || !this.#open.has(result.id)) continue;
      updates.push(
        this.#result(result.id, result.response, getOwn(actions.failedCalls, result.id) ? "failed" : "done"),
      );
    }
    const { requestedToolConfirmations: waiting, toolConfirmations: answers } = actions;
    if (waiting) return updates.concat(this.#pause(Object.values(waiting), eventId));
    if (!answers) return updates;
    const reasons = actions.denialReasons;
    const approvals = Object.entries(answers).map(([id, approved]) => ({ id, approved, reason: getOwn(reasons, id) }));
    return updates.concat(this.tellAnswers(approvals));
  }

  /** A run does not hand out the event that holds its answers to a pause, so a route tells them itself. */
  tellAnswers(approvals: readonly Approval[]): Update[] {
    return approvals.flatMap(({ id, approved, reason }): Update[] => {
      const open = this.#open.get(id);
      if (!open) return [];
      const answer: Update = { kind: "answer", id, approved, reason };
      if (!approved)
        return [answer, this.#result(id, { error: denied(reason && boundedReason(reason)).message }, "denied")];
      // What an inner call gives goes to its maker, and not to a client.
      return open.isInner ? [answer, this.#result(id, { approved }, "done")] : [answer];
    });
  }

  end(): Update[] {
    return this.#passages.endAll();
  }

  #call({ id, name, args }: FunctionCall, eventId: string, isInner: boolean): Update {
    this.#open.set(id, { args, isInner, isAsked: false });
    return { kind: "call", call: { id, name, args }, eventId };
  }

  #result(id: string, response: JsonObject, outcome: Outcome): Update {
    this.#open.delete(id);
    return { kind: "result", id, response, outcome };
  }

  #pause(waiting: readonly PendingCall[], eventId: string): Update[] {
    const updates: Update[] = [...this.end(), { kind: "pause", waiting }];
    for (const call of waiting) {
      const told = this.#open.get(call.id);
      if (told?.isAsked) continue;
      if (!told || !jsonEquals(told.args, call.args)) updates.push(this.#call(call, eventId, !told));
      this.#open.set(call.id, { args: call.args, isInner: !told, isAsked: true });
      updates.push({ kind: "question", call });
    }
    return updates;
  }
}

/** Whether an agent says this in the conversation itself. */
function isSaid({ content, isolationScope }: Event): boolean {
  return content?.role === "model" && isolationScope === undefined;
}
