import { lazyRoute, type Protocol } from "../../protocol.js";
import { runError } from "./run-error.js";

/** The Agent-User Interaction Protocol. */
export const agUiProtocol: Protocol = {
  routes: [lazyRoute("POST", "/apps/:app/ag-ui", async () => (await import("./run.js")).run)],
  errorBody: runError,
};
