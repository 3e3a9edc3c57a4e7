import { functionCallsOf, functionResponsesOf, InMemoryStore } from "adk-gen";
import fc from "fast-check";
import { expect, test } from "vitest";
import { runnerOf, SESSION } from "../support/agents.js";
import { build, tree } from "../support/random-workflows.js";

const RUN = { ...SESSION, runId: "r" };
const REQUEST = { ...RUN, message: "Go", state: { list: [1, 2] } };

/** Runs to the end, and approves one call at each pause. */
async function finish(runner) {
  let result = await runner.ask(REQUEST);
  while (result.status === "paused")
    result = await runner.ask({ ...RUN, approvals: [{ id: result.pending.at(-1).id, approved: true }] });
  return result;
}

/** What a process that died after its first `count` events would have left. */
async function storeWith(events, count: number) {
  const store = new InMemoryStore();
  const session = await store.openSession({ appName: "app", ...SESSION }, new AbortController().signal);
  await session.append(structuredClone(events.slice(0, count)));
  await session.release();
  return store;
}

const idsIn = (events, of) => events.flatMap((event) => of(event.content).map(({ id }) => id));
const repliesIn = (events) => events.filter(({ modelVersion }) => modelVersion).length;

/** Each message, by who said it and how deep, in an order that timing does not change. */
const said = (events) =>
  events
    .flatMap(({ author, branch, content, output }) =>
      (content?.parts ?? []).map(({ text, functionCall: call, functionResponse: result }) =>
        JSON.stringify([author, branch, text, call?.name, call?.args, result?.name, result?.response, output]),
      ),
    )
    .sort();

const callsIn = (events) =>
  events
    .flatMap(({ author, content }) =>
      functionCallsOf(content).map(({ name, args }) => JSON.stringify([author, name, args])),
    )
    .sort();

const hasRace = (shape) => JSON.stringify(shape).includes("parallel");

test.each([undefined, "always"])(
  "with the approval %s, a run that is cut after any event goes on to what an unbroken one does, and repeats nothing finished",
  async (approval) => {
    const check = async (shape) => {
      const unbroken = runnerOf(build(shape, "r", approval, () => {}, { idempotent: true }));
      const { text, output } = await finish(unbroken);
      const events = await unbroken.events();
      fc.pre(events.length <= 70);
      for (let count = 1; count <= events.length; count++) {
        const steps = [];
        const agent = build(shape, "r", approval, (step, id) => steps.push({ step, id }), { idempotent: true });
        const runner = runnerOf(agent, await storeWith(events, count));
        const result = await finish(runner);
        const [before, after] = [events.slice(0, count), await runner.events()];
        // Which branch ends last is a matter of timing.
        if (!hasRace(shape))
          expect([result.text, result.output, said(after)], `cut at ${count}`).toEqual([text, output, said(events)]);
        expect(callsIn(after), `cut at ${count}`).toEqual(callsIn(events));
        expect(idsIn(after, functionResponsesOf).sort()).toEqual(idsIn(after, functionCallsOf).sort());
        const [ran, finished] = [steps.flatMap(({ id }) => id ?? []), idsIn(before, functionResponsesOf)];
        expect([new Set(ran).size, ran.filter((id) => finished.includes(id))]).toEqual([ran.length, []]);
        expect(steps.filter(({ step }) => step.startsWith("model"))).toHaveLength(
          repliesIn(events) - repliesIn(before),
        );
        expect(await runner.runs.status(RUN)).toBe("done");
      }
    };
    await fc.assert(fc.asyncProperty(tree, check), { seed: 18, numRuns: 60 });
  },
);

test.each([undefined, "always"])(
  "with the approval %s, a call that is not idempotent never runs twice, wherever the run is cut",
  async (approval) => {
    const check = async (shape) => {
      const store = new InMemoryStore();
      const eventsAtCall = new Map<string, number>();
      const stored = () => store.runs.readEvents({ appName: "app", ...SESSION }, 0);
      const note = (_step, id) => id && stored().then(({ length }) => eventsAtCall.set(id, length));
      await finish(runnerOf(build(shape, "r", approval, note), store));
      const events = await stored();
      fc.pre(events.length <= 70);
      for (let count = 1; count < events.length; count++) {
        const ran = [];
        const runner = runnerOf(
          build(shape, "r", approval, (_step, id) => id && ran.push(id)),
          await storeWith(events, count),
        );
        await finish(runner).catch((error) =>
          expect(error.message).toContain("it is not known whether this call took effect"),
        );
        expect(
          ran.filter((id) => eventsAtCall.get(id) <= count),
          `cut at ${count}`,
        ).toEqual([]);
        const after = await runner.events();
        expect(idsIn(after, functionResponsesOf).sort()).toEqual(idsIn(after, functionCallsOf).sort());
      }
    };
    await fc.assert(fc.asyncProperty(tree, check), { seed: 19, numRuns: 60 });
  },
);

test.each([undefined, "always"])(
  "with the approval %s, a run that is handed over again and again does each thing once",
  async (approval) => {
    const check = async (shape, every: number) => {
      const [straight, handed] = [[], []];
      const { text, output } = await finish(runnerOf(build(shape, "r", approval, (step) => straight.push(step))));
      const store = new InMemoryStore();
      for (;;) {
        let work = 0;
        const note = (step) => {
          handed.push(step);
          if (!/^(begin|end)/.test(step) && ++work === every) void runner.runs.handOver(60_000);
        };
        const runner = runnerOf(build(shape, "r", approval, note), store);
        const result = await finish(runner).catch((error) => void expect(error.code).toBe("interrupted"));
        if (result?.status !== "done") continue;
        expect(handed.toSorted()).toEqual(straight.toSorted());
        if (!hasRace(shape)) expect(result).toMatchObject({ text, output });
        return;
      }
    };
    await fc.assert(fc.asyncProperty(tree, fc.integer({ min: 1, max: 4 }), check), { seed: 20, numRuns: 100 });
  },
);
