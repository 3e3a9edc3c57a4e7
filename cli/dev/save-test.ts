import { readFileSync } from "node:fs";
import { posix, resolve } from "node:path";
import { type Event, isOnlyRunNote, USER } from "../../runtime/core/event.js";
import { ArtifactView } from "../../runtime/session/artifacts/artifact-view.js";
import { standingEvents } from "../../runtime/session/standing-events.js";
import { CommandError } from "../exit.js";
import { applyChanges } from "../output-files.js";
import { planCopies, writeCopies } from "../testing/attachment-copies.js";
import type { Failure } from "../testing/expectations.js";
import { withTest } from "../testing/recording.js";
import { isMessage } from "../testing/replies-used.js";
import type { SavedTest, SaveTestRequest } from "./api.js";
import { inheritedState } from "./inherited-state.js";
import { type Trial, trialRun } from "./trial-run.js";
import type { Workbench } from "./workbench.js";

/** Adds a conversation to its spec's tests, once that test has built and passed. */
export async function saveTest(
  workbench: Workbench,
  { name, appName, userId, sessionId }: SaveTestRequest,
  settings: Pick<Trial, "locals" | "signal">,
): Promise<SavedTest> {
  const { runners, status } = workbench;
  const key = { appName, userId, sessionId };
  const described = status.apps.find((app) => app.name === appName);
  const runner = runners.find((one) => one.appName === appName);
  const session = await runner?.sessions.get(key);
  if (!described || !runner || !session) throw new CommandError("there is no such session");
  const { file, declaration } = described;
  if (status.diagnostics.some((one) => one.file === file && one.severity === "error"))
    throw new CommandError(`mend the errors in ${file} first`);
  const events = standingEvents(session.events).filter((event) => !isOnlyRunNote(event));
  const copies = await planCopies(file, name, events, new ArtifactView(runner.store.artifacts, key));
  const shared = await inheritedState(runner.store, key, events.find(isMessage)?.timestamp ?? 0);
  const state = Object.fromEntries(Object.entries(shared).filter(([one]) => declaration.state?.[one]));
  const before = readFileSync(file, "utf8");
  const after = await passingText(
    (varying) => withTest(before, name, withoutWrites(events, varying), state, copies),
    async (text) => trialRun({ ...(await workbench.loadApart(file)), ...settings, text, copies: [...copies.values()] }),
  );
  if (readFileSync(file, "utf8") !== before)
    throw new CommandError(`${file} changed while the test ran; save it again`);
  // The copies come first, since the change to the spec starts a build that looks for them.
  writeCopies(file, copies.values());
  applyChanges([{ kind: "changed", path: file, before, after }], resolve("."));
  const attachments = Array.from(copies.values(), (copy) => posix.join(posix.dirname(file), copy.file));
  return attachments.length > 0 ? { file, attachments } : { file };
}

/** A state key whose value differs between two runs, such as a time, is left out of what the test expects. */
async function passingText(
  textWithout: (keys: readonly string[]) => string,
  run: (text: string) => Promise<readonly Failure[]>,
  leftOut: readonly string[] = [],
): Promise<string> {
  const text = textWithout(leftOut);
  const failures = await run(text);
  if (failures.length === 0) return text;
  const ofState = failures.filter(({ at }) => at.at(-2) === "state");
  const again = ofState.length === failures.length ? await run(text) : failures;
  const varying = ofState.filter((failure) => !again.some((other) => wordsOf(other) === wordsOf(failure)));
  if (varying.length === 0)
    throw new CommandError(`the test was not saved, since it fails: ${failures.map(wordsOf).join("; ")}`);
  return passingText(textWithout, run, [...leftOut, ...varying.map(({ at }) => String(at.at(-1)))]);
}

function wordsOf({ message, comparison }: Failure): string {
  return comparison ? `${message} (expected ${comparison.expected}, and got ${comparison.actual})` : message;
}

function withoutWrites(events: readonly Event[], keys: readonly string[]): Event[] {
  return events.map((event) => {
    const kept = Object.entries(event.actions.stateDelta).filter(([key]) => !keys.includes(key));
    return event.author === USER
      ? event
      : { ...event, actions: { ...event.actions, stateDelta: Object.fromEntries(kept) } };
  });
}
