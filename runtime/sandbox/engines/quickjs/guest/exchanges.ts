// The guest's side of `functions/exchange.ts`: calls wait in a queue until the code has nothing else to do.

import type { FunctionReply } from "../../../functions/exchange.js";
import { CHANNEL } from "../../wasm/realm/host.js";
import { bytesFrom } from "./bytes.js";
import { natives, parse, send } from "./natives.js";

type Settle = (reply: FunctionReply) => void;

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
  const replies = ask<[number, FunctionReply][]>(
    `{"start":[${start}]${wait === undefined ? "" : `,"waitMs":${wait}`}}`,
  );
  for (const [number, reply] of replies) {
    outstanding.get(number)?.(reply);
    outstanding.delete(number);
  }
}

/** Drops the calls that have not begun, and waits for the others to end. Their promises never settle. */
export function abandonCalls(): void {
  queued = [];
  if (outstanding.size > 0) ask('{"start":[],"last":true}');
  outstanding.clear();
}

function ask<Answer>(message: string): Answer {
  send(CHANNEL.functionCall, message);
  return parse(natives.receive());
}
