import { type Content, isMedia, textOf } from "../../../core/content.js";
import type { Event } from "../../../core/event.js";
import { SessionLog } from "../../../session/session-log.js";
import type { Approval } from "../../../turn/plan-turn.js";
import { HttpError } from "../../failure.js";
import type { Fields } from "../../request/fields.js";
import { messageIdOf } from "../conversation/conversation.js";
import { standingMessages } from "../conversation/replacing.js";

/** One entry of a request's `resume`. */
export interface Answer extends Approval {
  /** The client gives the interrupt up, however it was settled. */
  readonly isCancelled: boolean;
}

/** The protocol wants an answer that cannot be taken to be refused within a run. */
export class ResumeError extends HttpError {
  constructor(message: string) {
    super(400, message);
  }
}

export function answerFrom(entry: Fields): Answer {
  const id = entry.name("interruptId");
  const status = entry.name("status");
  if (status === "cancelled") return { id, approved: false, isCancelled: true };
  if (status !== "resolved") entry.refuse("status", 'must be "resolved" or "cancelled"');
  const payload = entry.object("payload") ?? entry.refuse("payload");
  if (payload.unchecked("editedArgs") !== undefined)
    payload.refuse("editedArgs", "is not supported: a call runs with the arguments that were shown");
  const approved = payload.boolean("approved") ?? payload.refuse("approved");
  return { id, approved, reason: payload.string("reason"), isCancelled: false };
}

/** The answers to calls that still wait. A resume is safe to replay, so those that change nothing are left out. */
export function freshAnswers(answers: readonly Answer[], events: readonly Event[]): Answer[] {
  if (answers.length === 0) return [];
  const { pause, confirmations } = new SessionLog().with(events);
  const asked = new Set(events.flatMap(({ actions }) => Object.keys(actions.requestedToolConfirmations ?? {})));
  return answers.filter(({ id, approved, isCancelled }) => {
    if (Object.hasOwn(pause?.actions.requestedToolConfirmations ?? {}, id)) return true;
    if (!asked.has(id))
      throw new ResumeError(`no call with the id ${JSON.stringify(id)} waits for approval in this thread`);
    const stored = confirmations.get(id);
    if (isCancelled || approved === (stored ?? false)) return false;
    const fate = stored === undefined ? "taken back" : stored ? "approved" : "denied";
    throw new ResumeError(`the call ${id} was already ${fate}; answer it with "cancelled" to go on`);
  });
}

/**
 * Whether the message that comes with these answers has run already, and is there only as history. To give up all of a
 * message's own interrupts and send it again is to regenerate.
 */
export function hasRun(id: string, message: Content, answers: readonly Answer[], events: readonly Event[]): boolean {
  const stored = standingMessages(events).find((event) => messageIdOf(event) === id);
  if (!stored?.content || gistOf(stored.content) !== gistOf(message)) return false;
  const later = events.slice(events.indexOf(stored));
  const isGivenUp = ({ id, isCancelled }: Answer): boolean =>
    isCancelled && later.some(({ actions }) => Object.hasOwn(actions.requestedToolConfirmations ?? {}, id));
  return !answers.every(isGivenUp);
}

/** A stored message has links in place of its files, so those are only counted. */
function gistOf(message: Content): string {
  return `${message.parts.filter(isMedia).length} ${textOf(message)}`;
}
