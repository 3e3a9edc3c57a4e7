import { Ajv2020 } from "ajv/dist/2020.js";
import { expect, test } from "vitest";
import { calls, scripted, tool } from "../support/agents.js";
import { answerTo, runOf, served } from "../support/served.js";
import { compatText, describeCompat } from "./recordings.js";

const APP = "/apps/{app_name}";
const SESSIONS = `${APP}/users/{user_id}/sessions`;
const SESSION = `${SESSIONS}/{session_id}`;
const ARTIFACT = `${SESSION}/artifacts/{artifact_name}`;
const VALUES = { app_name: "app", user_id: "u", session_id: "s", artifact_name: "a.png", version_id: "0" };

describeCompat("Google ADK's OpenAPI description", () => {
  test("fits our answer on each of its routes", async () => {
    const api = JSON.parse(compatText("adk-server.openapi.json"));
    const ajv = new Ajv2020({ strict: false, validateFormats: false });
    // The description leaves events open, which would let a field of our own through.
    api.components.schemas["Event-Output"].additionalProperties = false;
    const check = (schema, value) => {
      const validate = ajv.compile({ ...schema, components: api.components });
      expect(validate(value) ? [] : validate.errors, JSON.stringify(value)).toEqual([]);
    };
    const pay = tool("pay", (_, ctx) => ctx.state.set("paid", true), { approval: "always" });
    const turn = [calls("pay"), calls("missing"), { text: "Paid" }];
    const { send } = await served(scripted("a", [...turn, ...turn], { tools: [pay] }));

    const untried = new Set(
      Object.entries(api.paths).flatMap(([path, methods]) => Object.keys(methods).map((method) => `${method} ${path}`)),
    );
    const call = async (method: string, route: string, request?: object, rest = "") => {
      const path = route.replace(/\{(\w+)\}/g, (_, name) => VALUES[name]);
      const { status, body } = await send(method.toUpperCase(), path + rest, request);
      expect(status, `${method} ${route}`).toBe(200);
      const described = api.paths[route === "/run_sse" ? "/run" : route][method];
      check(described.responses[200].content["application/json"].schema, body);
      untried.delete(`${method} ${route}`);
      return body;
    };

    await call("delete", SESSION);
    await call("post", SESSION, { topic: "rain" });
    await call("post", SESSIONS, {});
    await call("patch", SESSION, { stateDelta: { topic: "snow" } });
    for (const route of ["/run", "/run_sse"]) {
      const paused = await call("post", route, runOf("Pay", { streaming: true }));
      await call("post", route, { ...answerTo(paused, { confirmed: true }), streaming: true });
    }
    // The script has run out, so the session that is read below ends with a failure.
    expect((await send("POST", "/run", runOf("Again"))).status).toBe(500);
    const artifact = { inlineData: { mimeType: "image/png", data: "AA==" } };
    await call("post", `${SESSION}/artifacts`, { filename: "a.png", artifact });
    await call("patch", `${APP}/users/{user_id}/memory`, { sessionId: "s" });
    for (const route of Object.keys(api.paths)) if (api.paths[route].get) await call("get", route);
    await call("get", "/list-apps", undefined, "?detailed=true");
    await call("delete", ARTIFACT);

    expect([...untried]).toEqual(["post /agent-identity/finalize"]);
  });
});
