import type { AddressInfo } from "node:net";
import { createOpenAI } from "@ai-sdk/openai";
import { routeFor } from "../chats/ai-route.js";

const model = createOpenAI({ baseURL: String(process.argv[2]), apiKey: "none" }).chat("instant");
const server = routeFor(model).listen(0, "127.0.0.1", () => {
  console.log(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
});
