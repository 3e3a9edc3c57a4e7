import {
  type ClientCapabilities,
  type ElicitRequestFormParams,
  type InputRequiredResult,
  inputRequired,
  inputResponse,
} from "@modelcontextprotocol/server";
import type { PendingCall } from "../../../core/event.js";
import type { Approval } from "../../../turn/plan-turn.js";
import { unicodeEscape } from "../../../values/printable.js";
import type { Access } from "../../access/access.js";

/** How long a call stays open while a person decides, in the revisions where it does. */
export const ANSWER_WAIT_MS = 600_000;

/** By default, the official clients of 2026-07-28 give up a call that ends with questions more often than this. */
export const MOST_ROUNDS = 10;

/** What a call of 2026-07-28 carries from one request to the next. */
export interface Round {
  readonly sessionId: string;
  /** How often the call has ended with questions. */
  readonly count: number;
}

/** The characters that JSON leaves as they are, and that would hide or reorder what a person reads. */
const HIDDEN = /(?!\n)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

/** What a client answered, with the access of the request that brought the answer. */
export interface Reply {
  readonly answer: unknown;
  readonly access: Access;
}

/** Puts a question to a client from before 2026-07-28, within its call. It rejects when no answer comes. */
export type Ask = (question: ElicitRequestFormParams, signal: AbortSignal) => Promise<Reply>;

/** A client that names no mode of elicitation has forms. */
export function showsForms({ elicitation }: ClientCapabilities = {}): boolean {
  return elicitation !== undefined && (elicitation.form !== undefined || elicitation.url === undefined);
}

/** The form has no fields, so the choice between accepting and declining is the whole answer. */
export function questionOf({ agent, name, args }: PendingCall): ElicitRequestFormParams {
  const shown = JSON.stringify(args, null, 2).replace(HIDDEN, (hidden) => hidden.split("").map(unicodeEscape).join(""));
  const message = `${agent} asks to call ${name} with these arguments:\n\n${shown}\n\nAccept to run the call.`;
  return { mode: "form", message, requestedSchema: { type: "object", properties: {} } };
}

/**
 * From 2026-07-28 a call ends with its questions, and is sent again with the answers. Its state is only the round,
 * and needs no signature: the session is looked for among the sender's own, and its log takes one answer for each call.
 */
export function questionsOf(pending: readonly PendingCall[], { sessionId, count }: Round): InputRequiredResult {
  const requests = pending.map((call) => [call.id, inputRequired.elicit(questionOf(call))]);
  return inputRequired({ inputRequests: Object.fromEntries(requests), requestState: `${count} ${sessionId}` });
}

export function roundOf(requestState: string): Round | undefined {
  const [, count, sessionId] = /^(\d+) (.+)$/s.exec(requestState) ?? [];
  return sessionId === undefined ? undefined : { sessionId, count: Number(count) };
}

/** `answers` is keyed by the ids of the calls. Whatever is not an acceptance denies its call. */
export function approvalsOf(answers: Record<string, unknown>): Approval[] {
  return Object.keys(answers).map((id) => {
    const answer = inputResponse(answers, id);
    return { id, approved: answer.kind === "elicit" && answer.action === "accept" };
  });
}
