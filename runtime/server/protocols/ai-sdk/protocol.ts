import { lazyRoute, type Protocol } from "../../protocol.js";

/** The AI SDK's UI message stream, which `useChat` speaks. */
export const aiSdkProtocol: Protocol = {
  routes: [
    lazyRoute("POST", "/apps/:app/chat", async () => (await import("./chat.js")).chat),
    lazyRoute("GET", "/apps/:app/chat/:session", async () => (await import("./history.js")).history),
    lazyRoute("GET", "/apps/:app/chat/:session/stream", async () => (await import("./stream.js")).resume),
    lazyRoute("DELETE", "/apps/:app/chat/:session/stream", async () => (await import("./stream.js")).stop),
  ],
  // The client makes the body's text the message of its error.
  errorBody: ({ message }) => message,
};
