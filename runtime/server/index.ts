export type { Caller } from "./access.js";
export type { Authenticate } from "./credentials.js";
export type { ErrorListener } from "./failure.js";
export { createHandler, type FetchHandler } from "./handler.js";
export type { ServerLimits } from "./limits.js";
export { type Listener, type ListenOptions, listen } from "./listen.js";
export type { NodeHandler } from "./node-handler.js";
export { nodeHandler } from "./node-handler.js";
export type { HandlerOptions } from "./options.js";
