import { resolve } from "node:path";
import type { TestSpec } from "../../generator/ir.js";
import { createAgent } from "../../runtime/app/assembly.js";
import type { Part } from "../../runtime/core/content.js";
import type { Locals } from "../../runtime/core/context.js";
import { messageOf } from "../../runtime/core/error.js";
import type { Event, PendingCall } from "../../runtime/core/event.js";
import type { Llm } from "../../runtime/core/llm.js";
import type { AnyState } from "../../runtime/core/state.js";
import { type Script, scriptedModel } from "../../runtime/models/scripted.js";
import { Runner, type RunRequest } from "../../runtime/runner.js";
import { messageWith, readAttachments } from "../files/attachments.js";
import { artifactsMadeIn } from "../files/made-artifacts.js";
import type { App } from "../load-app.js";
import { counted } from "../terminal/text.js";
import { CallWatch } from "./call-watch.js";
import { type Failure, failuresOf, mismatch, type Observed } from "./expectations.js";
import { MountCopies } from "./mount-copies.js";

export interface TestSettings {
  readonly live: boolean;
  /** The model of every agent in a live test. */
  readonly model?: string | undefined;
  /** Those of every test, beneath its own. */
  readonly locals?: Locals | undefined;
  readonly timeoutSeconds: number;
  readonly signal: AbortSignal;
}

const SESSION = { userId: "test", sessionId: "test" };

/** Runs a test in a store and on folders of its own, up to the first turn that fails. Its events are added to `seen`. */
export async function runTest(
  app: App,
  test: TestSpec,
  settings: TestSettings,
  seen: Event[],
): Promise<readonly Failure[]> {
  const script = settings.live ? undefined : countedScript(test.script ?? {});
  const copies = new MountCopies(app.declaration, app.options.projectDir);
  const watch = new CallWatch();
  const stopping = new AbortController();
  const stop = (): void => stopping.abort();
  const timer = setTimeout(stop, settings.timeoutSeconds * 1000);
  settings.signal.addEventListener("abort", stop);
  let runner: Runner<unknown, AnyState> | undefined;
  let { at } = test;
  try {
    // The copies go into the declaration, since the `mounts` option is keyed by the code's path, which two sandboxes may
    // use for different folders.
    const options = {
      ...app.options,
      handlers: watch.handlers(app),
      model: script?.model ?? settings.model,
      singleUser: true,
    };
    const agent = createAgent<unknown, AnyState>(watch.hooked(copies.make()), options, app.moduleUrl);
    runner = new Runner({ appName: app.spec.name, agent });
    const locals = { ...settings.locals, ...structuredClone(test.locals) };
    let pending: readonly PendingCall[] = [];
    for (const [index, { input, attach, expect, at: turnAt }] of test.turns.entries()) {
      at = turnAt;
      const files = readAttachments(
        attach.map(({ file, name }) => ({ file: resolve(app.options.projectDir, file), name })),
      );
      const request =
        "user" in input
          ? { message: messageWith(input.user, files) }
          : { approvals: pending.map(({ id }) => ({ id, approved: input.approve })) };
      const state = index === 0 ? test.state : {};
      const approved = "approve" in input ? pending.filter(() => input.approve) : undefined;
      const { events, ...observed } = await observe(
        runner,
        { ...SESSION, ...request, state, locals, signal: stopping.signal },
        seen,
      );
      ({ pending } = observed.result);
      const calls = watch.callsOf(events, approved, pending);
      const failures = [...failuresOf(expect, { ...observed, calls }, app.spec, [...at, "expect"])];
      if (failures.length > 0) return failures;
    }
    return script?.leftOver([...test.at, "script"]) ?? [];
  } catch (error) {
    if (settings.signal.aborted) return [{ at, message: "the test was interrupted" }];
    const timedOut = `the test timed out after ${settings.timeoutSeconds} s; if it needs longer, pass --timeout`;
    return [{ at, message: stopping.signal.aborted ? timedOut : `the run failed: ${messageOf(error)}` }];
  } finally {
    clearTimeout(timer);
    settings.signal.removeEventListener("abort", stop);
    await runner?.close();
    copies.remove();
  }
}

async function observe(
  runner: Runner<unknown, AnyState>,
  request: RunRequest,
  seen: Event[],
): Promise<Omit<Observed, "calls"> & { readonly events: readonly Event[] }> {
  const start = seen.length;
  const run = runner.run({ ...request, stream: false });
  let step = await run.next();
  for (; !step.done; step = await run.next()) seen.push(step.value);
  const events = seen.slice(start);
  const artifacts = new Map<string, Part>();
  for (const [name, versions] of artifactsMadeIn(events)) {
    const artifact = await runner.store.artifacts.load({ appName: runner.appName, ...SESSION }, name, versions.at(-1));
    if (artifact) artifacts.set(name, artifact);
  }
  const session = await runner.sessions.get(SESSION);
  return { result: step.value, events, artifacts, stateOf: (key) => session?.state.get(key) };
}

function countedScript(script: Script): { model: Llm; leftOver(at: TestSpec["at"]): Failure[] } {
  const scripted = scriptedModel(script);
  const used = new Map<string | undefined, number>();
  return {
    model: {
      name: scripted.name,
      generateContent(request, options) {
        const agent = options.caller?.agentName;
        used.set(agent, (used.get(agent) ?? 0) + 1);
        return scripted.generateContent(request, options);
      },
    },
    leftOver: (at) =>
      Object.entries(script).flatMap(([agent, { length }]) => {
        const count = used.get(agent) ?? 0;
        const message = `the script has replies left over for "${agent}"`;
        const [expected, actual] = [counted(length, "model call"), counted(count, "model call")];
        return count < length ? mismatch([...at, agent, count], message, expected, actual) : [];
      }),
  };
}
