import type { Locals } from "../core/context.js";
import type { Runner } from "../runner.js";
import type { Authenticate, Credentials } from "./access/credentials.js";
import type { GuardOptions } from "./access/guard.js";
import type { LocalsFor } from "./admission/admission.js";
import type { ErrorListener } from "./error-listener.js";
import type { ServerLimits } from "./limits.js";

export type HandlerOptions = ServerOptions & SourceOfLocals;

/** Once `Locals` has a required key, every run must get them: from `locals`, or from `authenticate` if nobody else may call. */
type SourceOfLocals =
  Partial<Locals> extends Locals
    ? unknown
    : { readonly locals: LocalsFor } | { readonly authenticate: Authenticate; readonly token?: undefined };

interface ServerOptions extends Credentials, GuardOptions {
  /** The apps, each under its `appName`. A function is asked at each request. */
  readonly runners: readonly Runner[] | (() => readonly Runner[]);
  /** The prefix that requests still have when they reach the handler, such as `/api/agents` in a route of Next.js. */
  readonly basePath?: string | undefined;
  /** Gives the locals of a run whose request brings none, such as the operator's. */
  readonly locals?: LocalsFor | undefined;
  readonly limits?: Partial<ServerLimits> | undefined;
  /** Told the cause of each failure, which a client gets only an id for. Default: `console.error`. */
  readonly onError?: ErrorListener | undefined;
  /** Answers the paths that the API does not have, after the `Host` and `Origin` checks. It needs no credential. */
  readonly fallback?: ((request: Request) => Response | Promise<Response>) | undefined;
}
