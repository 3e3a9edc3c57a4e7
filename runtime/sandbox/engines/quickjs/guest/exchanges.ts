// The guest's side of `functions/exchange.ts`: calls wait in a queue until the code has nothing else to do.

import type { FunctionReply } from "../../../functions/exchange.js";
import { CHANNEL } from "../../wasm/realm/host.js";
import { bytesFrom } from "./bytes.js";
import { natives, parse, send } from "./natives.js";

/** A call that never ran has no reply. */
type Settle = (reply?: FunctionReply) => void;
type Replies = readonly (readonly [number, FunctionReply])[];

/** What an exchange takes beside one call, and so also more than it takes for each further call. */
export const ENVELOPE_BYTES = 64;

let queued: { readonly call: string; readonly settle: Settle }[] = [];
const outstanding = new Map<number, Settle>();
let lastNumber = 0;

/** `call` is the JSON of a `GuestCall`, without its brackets. */
export function queueCall(call: string, settle: Settle): void {
  queued.push({ call, settle });
}

export function hasCalls(): boolean {
  return queued.length > 0 || outstanding.size > 0;
}

/** Starts the queued calls that fit in `maxBytes`, and settles those that are answered within `waitMs`. */
export function exchange(maxBytes: number, waitMs: number | undefined): void {
  const [first] = queued;
  if (first && queued.length === 1 && outstanding.size === 0 && waitMs === undefined) {
    queued = [];
    first.settle(ask(`[${first.call}]`));
    return;
  }
  let room = maxBytes;
  const excess = queued.findIndex(({ call }) => {
    room -= bytesFrom(call).length + ENVELOPE_BYTES;
    return room < 0;
  });
  const start = queued.splice(0, excess < 0 ? queued.length : Math.max(excess, 1)).map(({ call, settle }) => {
    outstanding.set(++lastNumber, settle);
    return `[${lastNumber},${call}]`;
  });
  const wait = queued.length > 0 ? 0 : waitMs;
  settleAll(ask(`{"start":[${start}]${wait === undefined ? "" : `,"waitMs":${wait}`}}`));
}

/** Waits for the calls that have begun, and starts no other. With `settles`, every call's promise is then settled. */
export function endCalls(settles: boolean): void {
  const replies = outstanding.size > 0 ? ask<Replies>('{"start":[],"last":true}') : [];
  if (settles) settleAll(replies);
  const stopped = [...outstanding.values(), ...queued.map(({ settle }) => settle)];
  queued = [];
  outstanding.clear();
  if (settles) for (const settle of stopped) settle();
}

function settleAll(replies: Replies): void {
  for (const [number, reply] of replies) {
    outstanding.get(number)?.(reply);
    outstanding.delete(number);
  }
}

function ask<Answer>(message: string): Answer {
  send(CHANNEL.functionCall, message);
  return parse(natives.receive());
}
