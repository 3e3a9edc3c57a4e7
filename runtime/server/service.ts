import type { Runner } from "../runner.js";
import { Admission } from "./admission.js";
import { type ErrorListener, HttpError, safeListener } from "./failure.js";
import { limitsFrom, type ServerLimits } from "./limits.js";
import type { HandlerOptions } from "./options.js";
import { ReadTurns } from "./read-turns.js";
import { Slots } from "./slots.js";

/** What the routes of every protocol share. */
export class Service {
  readonly runners: () => readonly Runner[];
  readonly limits: ServerLimits;
  readonly onError: ErrorListener;
  readonly admission: Admission;
  readonly transfers: Slots;
  readonly readTurns = new ReadTurns();

  constructor({ runners, limits, onError }: HandlerOptions) {
    this.runners = typeof runners === "function" ? runners : () => runners;
    this.limits = limitsFrom(limits);
    this.onError = safeListener(onError);
    this.admission = new Admission(this.limits, this.onError);
    this.transfers = new Slots("large transfers", this.limits.transfers, this.limits.transfersPerUser);
  }

  runnerNamed(appName: string): Runner {
    const runner = this.runners().find((one) => one.appName === appName);
    if (!runner) throw new HttpError(404, `there is no app ${JSON.stringify(appName)}`);
    return runner;
  }
}
