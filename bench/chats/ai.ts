import { routeFor } from "./ai-route.js";
import { instantModel } from "./instant-model.js";
import type { ChatServer } from "./job.js";

export const start: ChatServer = async (host, port) => routeFor(instantModel).listen(port, host);
