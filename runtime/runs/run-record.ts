import type { Agent } from "../core/agent.js";
import { textOf } from "../core/content.js";
import { AdkError, setFailureId } from "../core/error.js";
import { type Event, isAnswer } from "../core/event.js";
import type { RunStatus } from "../core/run.js";
import { totalUsage } from "../core/usage.js";
import { isRewind } from "../session/standing-events.js";
import { cancelled } from "../turn/cancelled.js";
import { LastAnswer } from "../turn/last-answer.js";
import type { RunResult } from "../turn/run-turn.js";

/** What a session's events say of one durable run. */
export class RunRecord {
  readonly runId: string;
  /** Absent until the run has begun. */
  status: RunStatus | undefined;
  isBackground = false;
  isQueued = false;
  readonly #events: Event[] = [];

  constructor(runId: string, events: readonly Event[] = []) {
    this.runId = runId;
    for (const event of events) this.add(event);
  }

  add(event: Event): void {
    const { start, end } = event.actions.run ?? {};
    // A run that is not over is its session's latest, which every rewind takes back.
    if (isRewind(event) && (this.status === "running" || this.status === "paused")) this.status = "cancelled";
    if (event.invocationId !== this.runId) return;
    this.#events.push(event);
    if (start) [this.status, this.isBackground, this.isQueued] = ["running", start.isBackground, start.isQueued];
    else if (end) this.status = end;
  }

  /** What the run gave its caller when it last stopped, or else what it threw. */
  async result(agents: ReadonlyMap<string, Agent>): Promise<RunResult<unknown>> {
    const { status } = this;
    const events = this.#events;
    const last = events.findLast(({ actions }) => actions.run?.end);
    if (status !== "done" && status !== "paused") throw failureIn(last);
    const answer = new LastAnswer(events, undefined);
    const given = events.findLast(
      (event) => isAnswer(event) && event.output !== undefined && !event.isolationScope && !event.actions.givesValue,
    );
    const parsed = given && (await agents.get(given.author)?.parseOutput?.(textOf(given.content)));
    if (parsed !== undefined) answer.noteParsed(given?.output ?? null, parsed);
    const usage = totalUsage(events.slice(events.findLastIndex(({ actions }) => actions.run?.start)));
    const pending = structuredClone(Object.values(last?.actions.requestedToolConfirmations ?? {}));
    return { status, ...answer.parsed, pending, usage };
  }
}

function failureIn(event: Event | undefined): AdkError {
  if (event?.errorCode === undefined) return cancelled("its session was rewound", { code: "cancelled" });
  const { id, errorCode, errorMessage = "", actions } = event;
  const code = errorCode === "cancelled" ? (actions.run?.code ?? "cancelled") : actions.run?.code;
  const error = new AdkError(errorCode === "cancelled" ? "agent" : errorCode, errorMessage, { code });
  setFailureId(error, id);
  return error;
}
