import { type Answer, openApi } from "./harness.js";

export const DOCUMENT = openApi({ "/me": { get: { operationId: "me" } } });

export const [FIRST, SECOND] = ["first-4f9a1c77", "second-b83e0d52"];

export const echo: Answer = (response, { url, headers: { authorization } }) =>
  response
    .writeHead(url === "/refused" ? 403 : 200, {
      "content-type": url === "/file" ? "application/pdf" : "application/json",
    })
    .end(JSON.stringify({ whole: authorization, token: authorization.split(" ").at(-1) }));
