import { events, listening } from "./loopback.js";
import { type Api, STRICT } from "./strict-providers.js";

/** A model's declaration and variables, for another process to reach a loopback server that answers "Hello". */
export async function greetingProvider(name: Api) {
  const api = STRICT[name];
  const { body, end } = api.stream({ text: "Hello", calls: [], isCapped: false, tokens: 1 });
  const { url } = await listening(events([...body, ...end]));
  return {
    declaration: { ...api.declaration, ...(name === "chat" && { baseUrl: url }) },
    env: { [api.variables.url]: url, [api.variables.key]: "key-0123456789" },
  };
}
