import type { Event } from "../core/event.js";
import type { Mark } from "../core/run.js";

/** What the invocation of a durable run has besides. It is loaded with the first such run. */
export interface Durability {
  /** Set once the run is to stop at its next event, for another process to go on with. */
  readonly isHandingOver: boolean;
  /** Numbers an agent run that begins or resumes. */
  begin(first: Omit<Mark, "run">): number;
  /** The change is stored with the next event, whoever writes it. */
  mark(run: number, change: Pick<Mark, "at" | "spent">): void;
  /** Whether the log shows that this call has not run, so that it must be told when it does. */
  wasOpen(callId: string): boolean;
  /** For a call that was open at a crash: whether the log says that it was running, or says nothing. */
  doubtAbout(callId: string): "running" | "unknown" | undefined;
  afterResult(callId: string, callback: () => void): void;
  /** Adds the marks to an event that is about to be stored. It throws once this process has given the run up. */
  prepare(event: Event): void;
  /** Hears of each event as it joins the log. */
  committed(event: Event): void;
}
