export type { Authenticate, Caller } from "./access.js";
export { createHandler, type Handler, type HandlerOptions } from "./handler.js";
export { DEFAULT_LIMITS, type ServerLimits } from "./limits.js";
export { type Listener, type ListenOptions, listen } from "./listen.js";
