import { expect, test, vi } from "vitest";
import { scratchProject } from "../support/scratch.js";
import { isMissing, newDatabase } from "../support/stores.js";

const SPEC = `version: 1
functions:
  began: {}
sandboxes:
  python: { mode: repl, functions: [began] }
agents:
  counter: { model: openai/m, instruction: Count., tools: [python], hooks: { before_model: [relay] } }
`;

// The hook stands in for a model that runs the user's message as Python, since a script cannot follow a shared session.
const HANDLERS = `export default {
  began: () => console.log("began"),
  relay({ contents }) {
    const [{ text, functionResponse }] = contents.at(-1).parts;
    const part = functionResponse ? { text: JSON.stringify(functionResponse.response) } : { functionCall: { name: "python", args: { code: text } } };
    return { content: { role: "model", parts: [part] } };
  },
};`;

for (const kind of ["sqlite", "postgres"]) {
  test.skipIf(isMissing(kind))(
    `on ${kind}, two replicas take alternate turns with their Python variables, and one is killed midway`,
    async () => {
      const store = await newDatabase(kind);
      const project = scratchProject({ "spec/counter.agent.yaml": SPEC, "spec/counter.handlers.ts": HANDLERS }).build();
      const replicas = [0, 1].map(() => project.start(["serve", "--port", "0", "--store", store]));
      const urls = await Promise.all(
        replicas.map(({ output }) => vi.waitFor(() => /http:\S+/.exec(output.stdout)[0], 30_000)),
      );
      const post = async (replica, path, body) => {
        const response = await fetch(new URL(path, urls[replica]), {
          method: "POST",
          headers: { "content-type": "application/json" },
          body: JSON.stringify(body),
        });
        expect(response.status).toBe(200);
        return response.json();
      };
      const python = async (replica, sessionId, text) => {
        const events = await post(replica, "/run", {
          appName: "counter",
          userId: "u",
          sessionId,
          newMessage: { role: "user", parts: [{ text }] },
        });
        return JSON.parse(events.at(-1).content.parts[0].text);
      };

      const sessions = ["a", "b", "c"];
      await Promise.all(
        sessions.map(async (id, start) => {
          await post(0, `/apps/counter/users/u/sessions/${id}`, {});
          await python(start % 2, id, `seen = ["${id}"]`);
          for (let turn = 1; turn <= 4; turn++) await python((start + turn) % 2, id, `seen.append(${turn})`);
        }),
      );

      const doomed = python(0, "a", "seen.append('lost'); began()\nwhile True: pass").catch(() => "cut");
      await vi.waitFor(() => expect(replicas[0].output.stdout).toContain("began"), 30_000);
      const waiting = python(1, "a", "seen");
      replicas[0].child.kill("SIGKILL");
      expect(await doomed).toBe("cut");
      expect(await waiting).toMatchObject({ output: ["a", 1, 2, 3, 4], stderr: expect.stringContaining("lost") });
      for (const id of sessions)
        expect(await python(1, id, "seen")).toMatchObject({ output: [id, 1, 2, 3, 4], stderr: "" });
    },
  );
}
