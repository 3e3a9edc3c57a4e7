import { EventEmitter } from "node:events";
import { failureIdOf, isAdkError, messageOf } from "../../runtime/core/error.js";
import type { Runner } from "../../runtime/runner.js";
import { Access } from "../../runtime/server/access/access.js";
import { wireEvent } from "../../runtime/server/protocols/adk/to-wire.js";
import type { FollowRequest, RunBatch } from "./api.js";

const DEVELOPER = new Access(undefined, true);

/** Follows runs for the pages, which share one stream, since a browser opens only six connections to a server. */
export class RunRelay extends EventEmitter<{ batch: [RunBatch] }> {
  readonly #following = new Set<AbortController>();

  constructor() {
    super();
    this.setMaxListeners(0);
  }

  /** Emits the run's events until it pauses or ends. Those that come together go in one batch, and are drawn at once. */
  async follow({ runs }: Runner, { followId, after, appName: _, ...run }: FollowRequest): Promise<void> {
    const following = new AbortController();
    const events: object[] = [];
    let index = 0;
    let timer: NodeJS.Immediate | undefined;
    let error: string | undefined;
    const flush = (isLast: boolean): void => {
      clearImmediate(timer);
      timer = undefined;
      this.emit("batch", { followId, index: index++, events: events.splice(0), isLast, error });
    };
    this.#following.add(following);
    try {
      for await (const event of runs.follow(run, { after, stream: true, signal: following.signal })) {
        const shown = DEVELOPER.shown(event);
        if (shown && events.push(wireEvent(shown))) timer ??= setImmediate(flush, false);
      }
    } catch (thrown) {
      if (!following.signal.aborted && !isToldByLog(thrown)) error = messageOf(thrown);
    }
    this.#following.delete(following);
    flush(true);
  }

  /** A page that is still there asks again, so this drops the work for those that have gone. */
  endAll(): void {
    for (const following of this.#following) following.abort();
  }
}

/** A page reads the session after the last batch, and so learns that the run has failed, or has yet to end. */
function isToldByLog(error: unknown): boolean {
  return failureIdOf(error) !== undefined || (isAdkError(error) && error.code === "interrupted");
}
