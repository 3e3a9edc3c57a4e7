// What a guest and the host say to each other about host functions. The guest speaks first, and waits for the answer.

import type { Json, JsonObject } from "../../core/json.js";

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
  /** The code has failed. Calls that have not begun are dropped, and the answer comes once no other is running. */
  readonly last?: boolean;
}

/** A lone `GuestCall` is answered with its `FunctionReply`. */
export type Exchange = GuestCall | Overlapping;

export type ExchangeAnswer = FunctionReply | [number, FunctionReply][];
