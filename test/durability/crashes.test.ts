import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { functionCallsOf, functionResponsesOf, functionTool, modelAgent } from "adk-gen";
import fc from "fast-check";
import { expect, test } from "vitest";
import { packageFile } from "../../runtime/machine/package-file.js";
import { runnerOf } from "../support/agents.js";
import { scratchDir } from "../support/scratch.js";
import { isMissing, newDatabase, openAt } from "../support/stores.js";

const POINTS = fc.sample(fc.tuple(fc.noBias(fc.integer({ min: 1, max: 30 })), fc.constantFrom("now", "tick", "soon")), {
  seed: 7,
  numRuns: 200,
});

for (const kind of ["sqlite", "postgres"]) {
  test.skipIf(isMissing(kind))(
    `on ${kind}, SIGKILL at 200 points loses no delivered event, locks nothing and repeats no approved call`,
    { timeout: 600_000 },
    async () => {
      const address = await newDatabase(kind);
      const ledger = join(scratchDir(), "ledger");
      writeFileSync(ledger, "");
      const paidHere = [];
      const pay = functionTool({
        name: "pay",
        approval: "always",
        execute: (_, ctx) => ({ paid: paidHere.push(ctx.functionCallId) > 0 }),
      });
      const model = {
        name: "m",
        async *generateContent() {
          yield { content: { role: "model", parts: [{ text: "Here." }] } };
        },
      };
      const runner = runnerOf(modelAgent({ name: "a", model, instruction: "", tools: [pay] }), await openAt(address));
      let unknown = 0;

      for (const [point, when] of POINTS) {
        const killed = await promisify(execFile)(process.execPath, [
          packageFile("test/durability/crashing-agent.mjs"),
          address,
          ledger,
          `${point}${when}`,
        ]).catch((error) => error);
        expect([killed.signal, killed.stderr]).toEqual(["SIGKILL", ""]);
        const before = (await runner.sessions.get({ userId: "u", sessionId: "s" }))?.events ?? [];
        expect(before.map(({ id }) => id)).toEqual(expect.arrayContaining(killed.stdout.split("\n").slice(0, -1)));

        // A client that lost its answer sends its approvals again.
        for (const call of before.flatMap((event) => functionCallsOf(event.content)))
          await runner.answer(call).catch((error) => expect(error.kind).toBe("session"));
        expect((await runner.say("Still there?")).text).toBe("Here.");

        const events = await runner.events();
        const results = new Map(
          events.flatMap((event) => functionResponsesOf(event.content)).map(({ id, response }) => [id, response]),
        );
        expect([...results.keys()].sort()).toEqual(
          events.flatMap((event) => functionCallsOf(event.content).map(({ id }) => id)).sort(),
        );
        const paid = [...readFileSync(ledger, "utf8").split("\n").slice(0, -1), ...paidHere];
        expect(new Set(paid).size).toBe(paid.length);
        const unreported = paid.filter((id) => results.has(id) && !results.get(id).paid);
        for (const id of unreported) expect(results.get(id).error).toContain("not known whether this call took effect");
        unknown += unreported.length;
        await runner.sessions.delete({ userId: "u", sessionId: "s" });
      }
      expect(unknown).toBeGreaterThan(5);
    },
  );
}
