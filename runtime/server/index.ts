export type { Authenticate, Caller } from "./access.js";
export type { ErrorListener } from "./failure.js";
export { createHandler, type FetchHandler, type HandlerOptions } from "./handler.js";
export type { ServerLimits } from "./limits.js";
export { type Listener, type ListenOptions, listen } from "./listen.js";
