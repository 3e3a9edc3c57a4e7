import { rmSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { scratchProject } from "../support/scratch.js";

const SPEC = "spec/greeter.agent.yaml";
const FILES = {
  [SPEC]:
    "version: 1\nfunctions:\n  greet: { returns: string }\nagents:\n  greeter: { model: openai/m, instruction: Greet., tools: [greet] }\n",
  "spec/greeter.handlers.ts":
    'import { word } from "../src/word.js";\nlet calls = 0;\nexport default { greet: () => word + ++calls };\n',
  "src/word.ts": 'export const word: string = "hello";\n',
  "script.yaml": "greeter: [{ call: greet }, { echo: true }]\n",
};

async function startDev(files = {}, flags = ["--script", "script.yaml"]) {
  const project = scratchProject({ ...FILES, ...files });
  const running = project.start(["dev", "--port", "0", "--store", "memory", ...flags], { OPENAI_API_KEY: "" });
  const url = await vi.waitFor(() => /http:\S+/.exec(running.output.stdout)[0], 30_000);
  const post = (path, body, headers = {}) =>
    fetch(new URL(path, url), {
      method: "POST",
      headers: { "content-type": "application/json", ...headers },
      body: JSON.stringify(body),
    });
  const status = async () => {
    let text = "";
    for await (const piece of (await fetch(new URL("/dev/status", url))).body.pipeThrough(new TextDecoderStream())) {
      text += piece;
      if (text.endsWith("\n\n")) return JSON.parse(text.slice("data: ".length));
    }
  };
  const turn = async () => {
    const { id: sessionId } = await (await post("/apps/greeter/users/u/sessions", {})).json();
    const address = { appName: "greeter", userId: "u", sessionId };
    const reply = await (
      await post("/run", { ...address, newMessage: { role: "user", parts: [{ text: "Hi" }] } })
    ).json();
    return { address, reply, text: reply.at?.(-1).content.parts[0].text };
  };
  return { project, ...running, url, post, status, turn, said: async () => (await turn()).text };
}

const eventually = (check) => vi.waitFor(check, { timeout: 20_000, interval: 30 });

test.each(['{ "type": "module" }', "{}"])(
  "in a project of %s, specs, handlers, their imports and the script reload",
  async (manifest) => {
    const { project, status, said } = await startDev({ "package.json": manifest });
    expect(await said()).toBe('{"result":"hello1"}');
    project.edit(SPEC, "Greet.", "Be kind.");
    await eventually(async () =>
      expect((await status()).apps[0].declaration.agents.greeter.instruction).toBe("Be kind."),
    );
    expect(await said()).toBe('{"result":"hello2"}');
    project.edit("src/word.ts", "hello", "hej");
    await eventually(async () => expect(await said()).toContain("hej"));
    project.edit("spec/greeter.handlers.ts", "word + ++calls", "word + '!'");
    await eventually(async () => expect(await said()).toContain("hej!"));
    project.write({ "script.yaml": "greeter: [{ text: Scripted. }]\n" });
    await eventually(async () => expect(await said()).toBe("Scripted."));
  },
);

test("errors are reported at their line, while the last good build keeps serving", async () => {
  const { project, status, said, child, exited } = await startDev();
  project.edit(SPEC, "[greet]", "[gret]");
  await eventually(async () =>
    expect((await status()).diagnostics).toMatchObject([{ file: SPEC, line: 5, code: "unknown-tool" }]),
  );
  expect(await said()).toContain("hello");
  project.edit(SPEC, "[gret]", "[greet]");
  project.write({ "src/word.ts": "export const word = ;" });
  await eventually(async () =>
    expect(await status()).toMatchObject({ diagnostics: [], failures: [expect.stringContaining("word.ts")] }),
  );
  expect(await said()).toContain("hello");
  project.write({ "src/word.ts": 'export const word = "mended";' });
  await eventually(async () => expect(await said()).toContain("mended"));
  rmSync(project.path(SPEC));
  await eventually(async () => expect((await status()).apps).toEqual([]));
  child.kill("SIGINT");
  expect(await exited).toBe(0);
});

test("a run's failure reaches the developer in its own words", async () => {
  const { turn } = await startDev({}, []);
  expect((await turn()).reply.detail).toContain("set OPENAI_API_KEY");
});

test("a conversation is saved as a test that passes, and no other site can save one", async () => {
  const { project, post, turn } = await startDev();
  const request = { ...(await turn()).address, name: "greets" };
  expect((await post("/dev/tests", request, { origin: "http://other.example" })).status).toBe(403);
  expect(project.read(SPEC)).toBe(FILES[SPEC]);
  expect(await (await post("/dev/tests", request)).json()).toEqual({ file: SPEC });
  expect((await post("/dev/tests", request)).status).toBe(400);
  expect(project.adk(["test"]).status).toBe(0);
});

test("a request to follow a run is refused if its body is bad", async () => {
  const { post, url, turn } = await startDev();
  const good = { ...(await turn()).address, runId: "r", followId: "f" };
  const refusals = [
    [null, 400, "object"],
    [{ ...good, runId: undefined }, 400, "runId"],
    [{ ...good, followId: "" }, 400, "followId"],
    [{ ...good, after: {} }, 400, "after"],
    [{ ...good, appName: "other" }, 400, 'there is no app "other"'],
    [{ ...good, after: "x".repeat(2 ** 16) }, 413, "too large"],
  ];
  const headers = { "content-type": "application/json" };
  expect((await fetch(new URL("/dev/follows", url), { method: "POST", headers, body: "{" })).status).toBe(400);
  expect((await post("/dev/follows", good)).status).toBe(202);
  for (const [body, status, words] of refusals) {
    const answer = await post("/dev/follows", body);
    expect([answer.status, (await answer.json()).detail]).toEqual([status, expect.stringContaining(words)]);
  }
});

test.each(['{ "type": "module" }', "{}"])(
  "in a project of %s, a missing module is loaded once it is there, and a broken spec holds up no other",
  async (manifest) => {
    const { project, status, said } = await startDev({
      "package.json": manifest,
      "spec/broken.agent.yaml": "version: 1\nagents: { broken: { tools: [none] } }\n",
    });
    expect(await said()).toContain("hello");
    project.write({ "src/word.ts": 'export { word } from "./new/folder/word.js";' });
    await eventually(async () => expect((await status()).failures).toEqual([expect.stringContaining("new/folder")]));
    project.write({ "src/new/folder/word.ts": 'export const word = "found";' });
    await eventually(async () => expect(await said()).toContain("found"));
    expect(await status()).toMatchObject({ failures: [], apps: [{ name: "greeter" }] });
    expect((await status()).diagnostics[0].file).toBe("spec/broken.agent.yaml");
  },
);

test("a run that would replace an unknown message is refused, and takes nothing back", async () => {
  const { post, url, turn } = await startDev();
  const { address } = await turn();
  const read = async () => (await fetch(new URL(`/apps/greeter/users/u/sessions/${address.sessionId}`, url))).json();
  const before = await read();
  const newMessage = { parts: [{ text: "Again" }] };
  const answer = await post("/run", { ...address, newMessage, replaces: "unknown", background: true });
  expect([answer.ok, (await answer.json()).detail]).toEqual([false, expect.stringContaining('"replaces"')]);
  expect(await read()).toEqual(before);
});
