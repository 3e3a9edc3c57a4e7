import { AdkError, refusal, refusing } from "../core/error.js";
import { type EventActions, type EventDraft, USER } from "../core/event.js";
import { scopeOf } from "../core/state.js";
import { ArtifactView } from "../session/artifacts/artifact-view.js";
import { emptyActions } from "../session/new-event.js";
import { StateView } from "../session/state/state-view.js";
import { DENIED, LOST } from "../session/unanswered.js";
import type { Invocation } from "./invocation.js";
import type { Turn } from "./plan-turn.js";
import { closeOpenCalls, record } from "./records.js";

/** Sets the request's state or refuses it, and gives the actions of the event that will record the request. */
export function takeState(invocation: Invocation, turn: Turn, state: object): EventActions {
  const given = refusing(() => StateView.setting(invocation.state, state));
  const missing = invocation.state.missingKeys().filter((key) => !turn.resume || scopeOf(key) !== "temp");
  if (missing.length > 0) throw refusal(new AdkError("session", `required state is missing: ${missing.join(", ")}`));
  const actions = Object.assign(emptyActions(), turn.kept);
  given.flushInto(actions);
  return actions;
}

/** The answers to a pause are stored before any approved call runs, so that none can run twice. */
export async function recordRequest(invocation: Invocation, turn: Turn, actions: EventActions): Promise<void> {
  const { log } = invocation;
  invocation.pausedCode.standAt(log.pause?.actions.resume?.position);
  const { resume, confirmations, messageId } = turn;
  if (turn.rewind) await turn.rewind();
  if (resume) return record(invocation, USER, { actions: { ...actions, toolConfirmations: confirmations ?? {} } });
  if (turn.userContent.parts.some((part) => part.inlineData) && showsArtifacts(invocation.agents)) {
    const { saveAttachments } = await import("../session/artifacts/attachments.js");
    const artifacts = new ArtifactView(invocation.store.artifacts, invocation.key);
    invocation.userContent = await saveAttachments(turn.userContent, artifacts);
    artifacts.flushInto(actions);
  }
  if (confirmations) await record(invocation, USER, { actions: { toolConfirmations: confirmations } });
  await closeOpenCalls(invocation, (id) => (confirmations || log.confirmations.get(id) === false ? DENIED : LOST));
  if (log.durableRun) {
    const ending = { errorCode: "cancelled", errorMessage: "the run was cancelled: a new message came" } as const;
    await record(invocation, turn.agent.name, { ...ending, actions: { run: { end: "cancelled" } } }, log.durableRun.id);
  }
  const draft: EventDraft = { content: invocation.userContent, actions };
  if (messageId !== undefined) draft.messageId = messageId;
  await record(invocation, USER, draft);
}

function showsArtifacts(agents: Invocation["agents"]): boolean {
  return [...agents.values()].some(({ knownTools = [] }) => knownTools.some(({ sandbox }) => sandbox?.artifacts));
}
