import { AdkError, type AppDeclaration, createAgent, type Llm, scriptedModel } from "adk-gen";
import { expect, test } from "vitest";
import { runnerOf } from "../support/agents.js";
import { PACKAGES, packagedModel } from "../support/ai-sdk/providers.js";
import { json, listening } from "../support/loopback.js";
import { scratchProject } from "../support/scratch.js";

const unset = { provider: "openai", name: { fromEnv: "UNSET_MODEL" }, apiKeyEnv: "UNSET_KEY" } as const;
const APP: AppDeclaration = {
  name: "desk",
  root: "both",
  folders: { spec: "spec", generated: "generated" },
  models: {
    main: { ...unset, retries: 0, contextTokens: 1, price: { input: 1, output: 1 }, fallback: ["backup"] },
    backup: unset,
  },
  agents: {
    both: { kind: "sequence", agents: ["first", "second"] },
    first: { kind: "model", model: "main", instruction: "", settings: { temperature: 0.25 } },
    second: { kind: "model", model: "gemini/flash", instruction: "" },
  },
};

const ask = (options, root = "first") => runnerOf(createAgent({ ...APP, root }, options)).say("Hi");
const saying = (text: string, agent = "first") => scriptedModel({ [agent]: [{ text }] });

/** It has private state, which a copy of it would lack. */
class Down implements Llm {
  readonly name = "down";
  readonly #reason = "Down.";
  constructor(readonly fallback?: Llm[]) {}
  generateContent(): never {
    throw new AdkError("model", this.#reason, { code: "model_unavailable" });
  }
}

test("each name gets its own replacement, with the agent's settings and no price, context or variable of the spec's", async () => {
  const { model, requests } = await packagedModel("mistral", { text: "One." });
  const { text, usage } = await ask({ models: { main: model, "gemini/flash": saying("Two.", "second") } }, "both");
  expect([text, usage.cost]).toEqual(["Two.", undefined]);
  expect(requests.map(({ body }) => body.temperature)).toEqual([0.25]);
});

test("a replaced model keeps the spec's retries and fallbacks, and a fallback's name is replaced too", async () => {
  const { model, requests } = await packagedModel("bedrock", PACKAGES.bedrock.error(503, "Down."));
  expect((await ask({ models: { main: model, backup: saying("Backup.") } })).text).toBe("Backup.");
  expect(requests).toHaveLength(1);
});

test("an Llm is given the spec's fallbacks without being changed, unless it has its own", async () => {
  const main = Object.freeze(new Down());
  expect((await ask({ models: { main, backup: saying("Backup.") } })).text).toBe("Backup.");
  expect((await ask({ models: { main: new Down([saying("Own.")]), backup: saying("Backup.") } })).text).toBe("Own.");
  await expect(ask({ models: { main: new Down([]), backup: saying("Backup.") } })).rejects.toThrow("Down.");
});

test("provider/name is called with the factory's variables", async () => {
  const { url, requests } = await listening(
    json({ choices: [{ message: { content: "Hi." }, finish_reason: "stop" }] }),
  );
  expect((await ask({ models: { main: "ollama/qwen" }, env: { OLLAMA_BASE_URL: url } })).text).toBe("Hi.");
  expect(requests[0].body.model).toBe("qwen");
});

test("the model of every agent may be an AI SDK model, or a name that is replaced", async () => {
  const { model } = await packagedModel("mistral v3", { text: "All." });
  expect((await ask({ model, models: { main: saying("Main.") } })).text).toBe("All.");
  expect((await ask({ model: "backup", models: { main: undefined, backup: saying("Backup.") } })).text).toBe("Backup.");
});

test.each([
  [{ mian: "openai/m" }, 'the app "desk" has no model "mian" to replace; its models are backup, gemini/flash, main'],
  [{ main: "gpt" }, 'the model "main" must be replaced by an Llm, an AI SDK model or provider/name'],
  [{ main: { provider: "openai", name: "m" } }, "must be replaced by"],
  [{ main: null }, "must be replaced by"],
  [{ main: Promise.resolve("openai/m") }, "await it first"],
])("%j is refused by the factory", (models, message) => {
  expect(() => createAgent(APP, { models })).toThrow(message);
});

test("a generated factory takes only the names of its spec", () => {
  const project = scratchProject({
    "spec/desk.agent.yaml": `version: 1
models: { main: { provider: openai, name: m, fallback: [ollama/q] } }
agents: { a: { model: main, instruction: Hi. } }
`,
    "spec/plain.agent.yaml": "version: 1\nagents: { a: { custom: true } }\n",
    "main.ts": `import { type AppOptions, type OptionalAppOptions, scriptedModel } from "adk-gen";
import { createDesk, type DeskHandlers } from "./generated/desk.js";
import { createPlain, type PlainHandlers } from "./generated/plain.js";

declare const options: OptionalAppOptions<DeskHandlers>;
declare const plain: AppOptions<PlainHandlers>;
createDesk(options);
createPlain(plain);
createDesk({ models: { main: scriptedModel({}), "ollama/q": "openai/m" } });
// @ts-expect-error
createDesk({ models: { mian: "openai/m" } });
// @ts-expect-error
createPlain({ handlers: plain.handlers, models: { main: "openai/m" } });
`,
  });
  expect(project.build().tsc()).toMatchObject({ status: 0, stdout: "" });
});
