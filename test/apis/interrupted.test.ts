import { apiToolset, functionCallsOf, InMemoryStore, modelAgent, scriptedModel } from "adk-gen";
import { expect, test } from "vitest";
import { runnerOf, SESSION } from "../support/agents.js";
import { json, loopback } from "../support/loopback.js";

test.each([
  ["GET", 1],
  ["HEAD", 1],
  ["POST", 0],
  ["PUT", 0],
  ["DELETE", 0],
])("a %s that a crash interrupted is sent %i more times", async (method, times) => {
  const { url, requests } = await loopback(json({}), json({}));
  const operations = { act: { method, path: "/things", parameters: { type: "object", properties: {} } } };
  const tools = [apiToolset({ name: "shop", baseUrl: url, operations, approval: "never" })];
  const clerk = (...steps) =>
    modelAgent({ name: "clerk", instruction: "Act.", tools, model: scriptedModel({ clerk: steps }) });
  const request = { ...SESSION, runId: "r", message: "Go" };
  const unbroken = runnerOf(clerk({ call: "act" }, { text: "Done." }));
  await unbroken.ask(request);
  expect(requests).toHaveLength(1);

  const events = await unbroken.events();
  const store = new InMemoryStore();
  const session = await store.openSession({ appName: "app", ...SESSION }, new AbortController().signal);
  await session.append(events.slice(0, events.findIndex(({ content }) => functionCallsOf(content).length > 0) + 1));
  await session.release();
  expect((await runnerOf(clerk({ text: "Done." }), store).ask(request)).text).toBe("Done.");
  expect(requests).toHaveLength(1 + times);
});
