import type { Protocol } from "../../protocol.js";
import { appRoutes } from "./app-routes.js";
import { artifactRoutes } from "./artifact-routes.js";
import { runRoutes } from "./run-routes.js";
import { sessionRoutes } from "./session-routes.js";
import { wireFailure } from "./to-wire.js";

/** Google ADK's REST API. */
export const adkProtocol: Protocol = {
  routes: [...runRoutes, ...appRoutes, ...sessionRoutes, ...artifactRoutes],
  errorBody: wireFailure,
};
