import { HttpError } from "../../failure.js";
import { lazyRoute, type Protocol, route } from "../../protocol.js";
import { errorMessage } from "./errors.js";

const PATH = "/apps/:app/mcp";

/** The Model Context Protocol, over its Streamable HTTP transport. */
export const mcpProtocol: Protocol = {
  routes: [
    lazyRoute("POST", PATH, async () => (await import("./http.js")).answerPost),
    route("GET", PATH, refuseMethod),
    route("DELETE", PATH, refuseMethod),
  ],
  errorBody: (failure) => errorMessage(failure),
};

/** A client takes 405 to mean that the server sends nothing unasked, and has no connection to end. */
function refuseMethod(): never {
  throw new HttpError(405, "MCP's messages are sent with POST", { allow: "POST" });
}
