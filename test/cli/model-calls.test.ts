import { AdkError, modelAgent } from "adk-gen";
import { expect, onTestFinished, test, vi } from "vitest";
import { ModelCalls } from "../../cli/dev/model-calls.js";
import { runnerOf, SESSION } from "../support/agents.js";
import { builtProject } from "../support/built-project.js";

const KEY = { appName: "app", ...SESSION };

function watched(options = {}, limit = Number.POSITIVE_INFINITY) {
  const calls = new ModelCalls(() => true);
  onTestFinished(() => calls[Symbol.dispose]());
  const sent = [];
  const model = {
    name: "echo",
    async *generateContent(request) {
      sent.push(JSON.parse(JSON.stringify(request)));
      if (JSON.stringify(request.contents).length > limit)
        throw new AdkError("model", "too long", { code: "context_overflow" });
      yield { content: { role: "model", parts: [{ text: `Reply ${sent.length}` }] } };
    },
  };
  return { calls, sent, runner: runnerOf(modelAgent({ name: "a", model, instruction: "Help.", ...options })) };
}

test("each request is kept as its model got it, the refused and the compacted ones too", async () => {
  const { calls, sent, runner } = watched({}, 20_000);
  for (let turn = 0; turn < 30; turn++) await runner.say(`${turn} ${"word ".repeat(200)}`);
  const events = await runner.events();
  const { invocationId } = events.find(({ actions }) => actions.compaction);
  expect(sent.map((_, index) => calls.of(KEY).request(index))).toEqual(sent);
  expect(calls.of(KEY).ofTurn(invocationId)[0]).toMatchObject({ agent: "a", error: "too long" });
  const purposes = calls
    .of(KEY)
    .ofTurn(invocationId)
    .map(({ purpose }) => purpose);
  expect(purposes.join()).toMatch(/^,(compaction,)+$/);
  await runner.sessions.delete(SESSION);
  expect(calls.of(KEY)).toBeUndefined();
});

test("memory grows with a session's length, though a hook copies the history and changes its start", async () => {
  let notes = "";
  const stamp = (request) => {
    notes += `A note of ${notes.length} characters. `.repeat(4);
    request.systemInstruction = notes;
    request.contents[0].parts[0].text = `Now ${notes.length}`;
  };
  const { calls, sent, runner } = watched({ hooks: { beforeModel: [stamp] } });
  const afterMore = async () => {
    for (let turn = 0; turn < 150; turn++) await runner.say(`Message ${sent.length}`);
    return calls.of(KEY).pool.characters;
  };
  const [half, whole] = [await afterMore(), await afterMore()];
  expect(whole / half).toBeLessThan(2.3);
  expect(calls.of(KEY).request(299)).toEqual(sent[299]);
});

test.each([
  ["dev", 200],
  ["serve", 404],
])("adk-gen %s answers a request for what a model saw with %i", async (command, status) => {
  const project = builtProject({
    "spec/a.agent.yaml": "version: 1\nagents:\n  a: { model: openai/m, instruction: Keep the secret. }\n",
    "script.yaml": "a: [{ text: Hello. }]\n",
  });
  const flags = ["--port", "0", "--store", "memory", "--script", "script.yaml"];
  const { output } = project.start([command, ...flags], { ADK_GEN_TOKEN: "an-operator-token-for-this-test" });
  const url = await vi.waitUntil(() => /(http:\S+?)\/?\s/.exec(output.stdout + output.stderr)?.[1], 30_000);
  const headers = { authorization: "Bearer an-operator-token-for-this-test", "content-type": "application/json" };
  const post = (path, body) => fetch(url + path, { method: "POST", headers, body: JSON.stringify(body) });
  await post("/apps/a/users/u/sessions/s", {});
  const newMessage = { role: "user", parts: [{ text: "Hi" }] };
  const [{ invocationId }] = await (
    await post("/run", { appName: "a", userId: "u", sessionId: "s", newMessage })
  ).json();
  const get = (path) => fetch(`${url}/dev/apps/a/users/u/sessions/s/${path}`, { headers });
  const [list, request] = [await get(`turns/${invocationId}/model-calls`), await get("model-calls/0")];
  expect([list.status, request.status]).toEqual([status, status]);
  expect((await request.text()).includes("Keep the secret.")).toBe(command === "dev");
});
