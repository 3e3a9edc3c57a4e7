import { setImmediate } from "node:timers/promises";
import type { Agent } from "../../core/agent.js";
import { content, textOf } from "../../core/content.js";
import { AdkError, isAdkError, messageOf } from "../../core/error.js";
import type { Json } from "../../core/json.js";
import type { Position, PositionOf } from "../../core/position.js";
import { shortenText } from "../../session/history/shorten.js";
import type { MapProgress } from "../../session/open-maps.js";
import type { AgentRun } from "../../turn/agent-run.js";
import type { Cancellation } from "../../turn/cancellation.js";
import { LastAnswer } from "../../turn/last-answer.js";
import type { Paused } from "../../turn/outcome.js";
import { asText } from "../../values/as-text.js";
import { scopeWithin } from "../../values/scopes.js";
import { STARTS_IN_A_STEP } from "../start-all.js";

export interface MapSetup {
  /** The path of the list, as it was written. */
  readonly over: string;
  readonly as: string;
  readonly agent: Agent;
  readonly concurrency: number;
  /** The keys that the agent and those beneath it save as. */
  readonly ownKeys: ReadonlySet<string>;
}

/** No new item starts while this many wait. Each pause stores all that wait, so without a bound the log would grow quadratically. */
const MAX_WAITING = 32;
const SHOWN_ITEM_BYTES = 200;

/** Runs the items of one map in order, a few at a time. An item that waits for approval gives its place to the next. */
export class MapItems {
  readonly #setup: MapSetup;
  readonly #run: AgentRun;
  readonly #map: string;
  readonly #progress: MapProgress;
  /** The items that had paused and have yet to go on, the first one last. */
  readonly #resumed: [index: number, position: Position][];
  readonly #waiting = new Map<number, Paused>();
  /** The first item that has never started. */
  #next: number;
  /** How many of the items that had paused have yet to end or to wait again. */
  #resuming: number;
  #failed: AdkError | undefined;
  #turningLoop: Promise<void> | undefined;

  constructor(setup: MapSetup, run: AgentRun, map: string, progress: MapProgress, resume?: PositionOf<"items">) {
    this.#setup = setup;
    this.#run = run;
    this.#map = map;
    this.#progress = progress;
    this.#resumed = Object.entries(resume?.inner ?? {}).map(([index, position]) => [Number(index), position]);
    this.#resumed.sort(([left], [right]) => right - left);
    this.#resuming = this.#resumed.length;
    this.#next = resume?.next ?? 0;
  }

  /** Resolves once no item is running. The results are in the log. */
  async run(): Promise<Paused | undefined> {
    await this.#run.surroundings.cancellation.nested(async (cancellation) => {
      cancellation.share();
      const length = Math.min(this.#setup.concurrency, this.#progress.items.length - this.#progress.results.size);
      await Promise.all(Array.from({ length }, () => this.#work(cancellation)));
      cancellation.throwIfCancelled();
    });
    if (this.#waiting.size === 0) return undefined;
    const waiting = [...this.#waiting].sort(([left], [right]) => left - right);
    const inner = Object.fromEntries(waiting.map(([index, { position }]) => [index, position]));
    return {
      kind: "paused",
      pending: waiting.flatMap(([, { pending }]) => pending),
      position: { kind: "items", agent: this.#run.agentName, map: this.#map, next: this.#next, inner },
    };
  }

  async #work(cancellation: Cancellation): Promise<void> {
    for (;;) {
      while (this.#turningLoop) await this.#turningLoop;
      if (cancellation.cancelled || this.#run.invocation.ended) return;
      const [index, position] = this.#resumed.pop() ?? [this.#takeNew()];
      if (index === undefined) return;
      try {
        await this.#runItem(index, position, cancellation);
      } catch (error) {
        this.#failed ??= this.#failure(index, error);
      }
      if (position) this.#resuming--;
      // The other items stop before the first failure goes up, but not before each approved call has run.
      if (this.#failed && this.#resuming === 0) cancellation.cancel(this.#failed);
    }
  }

  #takeNew(): number | undefined {
    if (this.#failed || this.#next >= this.#progress.items.length || this.#waiting.size >= MAX_WAITING)
      return undefined;
    // The map pauses only if an item does.
    if (this.#run.isHandingOver && this.#waiting.size > 0) return undefined;
    const index = this.#next++;
    if (this.#next % STARTS_IN_A_STEP === 0) {
      this.#turningLoop = setImmediate().then(() => {
        this.#turningLoop = undefined;
      });
    }
    return index;
  }

  async #runItem(index: number, position: Position | undefined, cancellation: Cancellation): Promise<void> {
    const [run, map, { as, agent, ownKeys }] = [this.#run, this.#map, this.#setup];
    const { invocation } = run;
    const value = this.#progress.items[index] as Json;
    const scope = scopeWithin(run.isolationScope, `${map}/${index}`);
    const request = content("user", `${textOf(run.context.userContent)}\n\n${as}: ${asText(value)}`.trimStart());
    const values = new Map([[as, value], ...(this.#progress.saved.get(index) ?? [])]);
    const answer = new LastAnswer(position ? invocation.log.places.eventsOf(scope) : [], scope);
    const outcome = await run.runChild(
      agent,
      position,
      {
        cancellation,
        isolation: { scope, request },
        itemState: { item: { map, index }, values, ownKeys, outer: run.surroundings.itemState },
        // An escalation then ends the item, and goes no further.
        inLoop: true,
        answer,
      },
      String(index),
    );
    if (outcome.kind === "paused") this.#waiting.set(index, outcome);
    else if (!invocation.ended) await run.emit({ actions: { itemEnd: { map, index, result: answer.result } } });
  }

  #failure(index: number, cause: unknown): AdkError {
    const item = shortenText(JSON.stringify(this.#progress.items[index]), SHOWN_ITEM_BYTES);
    const where = `the map "${this.#run.agentName}" failed at ${this.#setup.over}[${index}] (${item})`;
    const { kind = "agent", code, tokens } = isAdkError(cause) ? cause : {};
    return new AdkError(kind, `${where}: ${messageOf(cause)}`, { cause, code, tokens });
  }
}
