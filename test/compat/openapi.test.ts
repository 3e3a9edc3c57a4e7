import { expect, test, vi } from "vitest";
import { declaredApi } from "../../runtime/app/declared-api.js";
import { built, connected } from "../apis/harness.js";
import { scratchProject } from "../support/scratch.js";
import { compatText, describeCompat } from "./recordings.js";

describeCompat("an API from a real description", () => {
  test.each(["adk-server.openapi.json", "openai.openapi.json"])("%s has every operation served", (file) => {
    const text = compatText(file);
    const { api, problems } = built(text, { base_url: "http://127.0.0.1" });
    const methods = Object.values(JSON.parse(text).paths).flatMap((item) => Object.keys(item));
    expect(problems).toEqual([]);
    expect(declaredApi("api", api, {}, undefined).members).toHaveLength(
      methods.filter((key) => /^(get|put|post|patch|delete)$/.test(key)).length,
    );
  });

  test("calls our own server through Google ADK's", async () => {
    const project = scratchProject({
      "spec/app.agent.yaml": "version: 1\nagents:\n  main: { model: openai/m, instruction: Help. }\n",
      "script.yaml": "main: [{ text: Hello. }]",
    }).build();
    const { output } = project.start(["serve", "--host", "127.0.0.1", "--port", "0", "--script", "script.yaml"]);
    const url = await vi.waitUntil(() => /http:\/\/\S+:\d+/.exec(output.stdout)?.[0], { timeout: 30_000 });
    const api = await connected(compatText("adk-server.openapi.json"), undefined, {}, { URL: url });
    const { operations } = built(compatText("adk-server.openapi.json"), { base_url: url }).api;
    const call = (method: string, end: string, args = {}) => {
      const [name] = Object.entries(operations).find(([, one]) => one.method === method && one.path.endsWith(end));
      return api.call(name, args);
    };
    const user = { app_name: "app", user_id: "a/b ?" };
    const session = { ...user, session_id: "s#1" };

    expect(await call("GET", "/list-apps")).toEqual(["app"]);
    expect(await call("POST", "/sessions", { ...user, body: { sessionId: "s#1" } })).toMatchObject({ userId: "a/b ?" });
    const newMessage = { role: "user", parts: [{ text: "Hi" }] };
    const body = { appName: "app", userId: user.user_id, sessionId: "s#1", newMessage };
    expect(await call("POST", "/run", { body })).toMatchObject([{ content: { parts: [{ text: "Hello." }] } }]);
    expect(await call("GET", "/sessions/{session_id}", session)).toMatchObject({ id: "s#1", events: [{}, {}] });
    await call("DELETE", "/sessions/{session_id}", session);
    await expect(call("GET", "/sessions/{session_id}", session)).rejects.toThrow("404 Not Found");
  });
});
