// What a guest and the host say to each other about host functions. The guest speaks first, and waits for the answer.

import type { Json, JsonObject } from "../../core/json.js";
import { isRecord, parseJson } from "../../values/json.js";

/** A function's path, its arguments by position, and its arguments by name. JavaScript gives only the last. */
export type GuestCall = [path: string, positional: Json[], named: JsonObject];

/** Code raises `TypeError` for `arguments`, and `HostFunctionError` for `failed`. */
export type FunctionReply = { value: Json } | { error: "arguments" | "failed"; message: string };

/**
 * Starts calls that may overlap, each under a number that the guest chooses. The answer is a list of numbers and their
 * replies. It comes once any call that was started, in this exchange or an earlier one, has a reply.
 */
export interface Overlapping {
  readonly start: readonly [number, ...GuestCall][];
  /** The answer comes after this long at the latest, and may then be empty. */
  readonly waitMs?: number;
  /** The code has failed. Calls that have not begun are dropped, unless they were approved, and the answer comes once no other is running. */
  readonly last?: boolean;
}

/** A lone `GuestCall` is answered with its `FunctionReply`. */
export type Exchange = GuestCall | Overlapping;

export type ExchangeAnswer = FunctionReply | [number, FunctionReply][];

/** The number that stands for a lone call. A guest's own are not negative. */
export const LONE = -1;

/** Reads an untrusted exchange, and gives a lone call in the form of the others. */
export function readExchange(text: string): Overlapping | undefined {
  const exchange: unknown = parseJson(text);
  if (Array.isArray(exchange)) return isCall(exchange) ? { start: [[LONE, ...exchange]] } : undefined;
  if (!isRecord(exchange) || !Array.isArray(exchange.start) || !exchange.start.every(isNumberedCall)) return undefined;
  const { start, waitMs, last } = exchange;
  return { start: start as Overlapping["start"], last: last === true, ...(typeof waitMs === "number" && { waitMs }) };
}

export function isCall(call: unknown): call is GuestCall {
  return Array.isArray(call) && typeof call[0] === "string" && Array.isArray(call[1]) && isRecord(call[2]);
}

function isNumberedCall(call: unknown): boolean {
  return Array.isArray(call) && Number.isSafeInteger(call[0]) && call[0] >= 0 && isCall(call.slice(1));
}
