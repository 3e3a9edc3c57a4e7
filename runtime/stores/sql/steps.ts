// SQLite works on the event loop and has one writer, so long work is cut into steps, between which others get a turn.

import { setTimeout as sleep } from "node:timers/promises";
import type { Database, Statement } from "./database.js";

/** About how many bytes one step reads, writes or overwrites. */
const STEP_BYTES = 2 ** 20;
/** What a row costs beside its bytes. */
const ROW_BYTES = 1024;
/** A step that is lighter than this costs no more than an ordinary write. */
const BULK_BYTES = 2 ** 16;

export interface Sized {
  readonly size: number;
}

export interface SizedStatement extends Sized {
  readonly statement: Statement;
}

/** It waits on a timer, so that a writer in another process can take the lock too. */
export function giveWay(): Promise<void> {
  return sleep(1);
}

/** Groups the items in order, and gives way between groups. An item that outweighs a step has one to itself. */
export async function* inSteps<T extends Sized>(items: Iterable<T>): AsyncGenerator<T[]> {
  let step: T[] = [];
  let bytes = 0;
  for (const item of items) {
    bytes += ROW_BYTES + item.size;
    if (bytes > STEP_BYTES && step.length > 0) {
      yield step;
      await giveWay();
      step = [];
      bytes = ROW_BYTES + item.size;
    }
    step.push(item);
  }
  if (step.length > 0) yield step;
}

/** Commits the statements in order, a step to a transaction. Each transaction begins with `guards`. */
export async function writeInSteps(
  database: Database,
  statements: Iterable<SizedStatement>,
  ...guards: Statement[]
): Promise<void> {
  for await (const step of inSteps(statements)) {
    const bytes = step.reduce((total, { size }) => total + ROW_BYTES + size, 0);
    await database.write(
      [...guards, ...step.map(({ statement }) => statement)],
      bytes > BULK_BYTES ? "bulk" : undefined,
    );
  }
}
