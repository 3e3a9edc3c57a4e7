import { AdkError } from "../core/error.js";
import type { Runner } from "../runner.js";
import { Admission } from "./admission/admission.js";
import { ReadQueue } from "./admission/read-queue.js";
import { Slots } from "./admission/slots.js";
import { type ErrorListener, onceForEachFailure, safeListener } from "./error-listener.js";
import { HttpError } from "./failure.js";
import { limitsFrom, type ServerLimits } from "./limits.js";
import type { HandlerOptions } from "./options.js";

/** What the routes of every protocol share. */
export class Service {
  readonly runners: () => readonly Runner[];
  /** Empty, or a path with no slash at its end. */
  readonly basePath: string;
  readonly limits: ServerLimits;
  readonly onError: ErrorListener;
  readonly admission: Admission;
  readonly transfers: Slots;
  readonly readQueue = new ReadQueue();

  constructor({ runners, basePath = "", limits, locals, onError }: HandlerOptions) {
    this.runners = typeof runners === "function" ? runners : () => runners;
    if (!/^(\/[^/?#]+)*\/?$/.test(basePath)) {
      throw new AdkError("config", `the basePath ${JSON.stringify(basePath)} is not a path, such as /api/agents`);
    }
    this.basePath = new URL(basePath, "http://localhost").pathname.replace(/\/$/, "");
    this.limits = limitsFrom(limits);
    this.onError = onceForEachFailure(safeListener(onError));
    this.admission = new Admission(this.limits, this.onError, locals);
    this.transfers = new Slots("large transfers", this.limits.transfers, this.limits.transfersPerUser);
  }

  runnerNamed(appName: string): Runner {
    const runner = this.runners().find((one) => one.appName === appName);
    if (!runner) throw new HttpError(404, `there is no app ${JSON.stringify(appName)}`);
    return runner;
  }
}
