import type { Part } from "../../../core/content.js";
import type { Event, PendingCall } from "../../../core/event.js";
import type { Usage } from "../../../core/llm.js";
import type { Failure } from "../../failure.js";

// Every field is named here, so that one which the runtime gains stays off the wire. JSON drops the undefined ones.

/** The call by which ADK asks a client for approval. */
export const CONFIRMATION = "adk_request_confirmation";

/** Such a call's id is this and the id of the call that waits, so that any replica can tell one from the other. */
export const CONFIRMATION_PREFIX = "confirm-";

export function wirePart(part: Part): object {
  const { text, thought, inlineData, fileData: file, functionCall: call, functionResponse } = part;
  const fileData = file && { mimeType: file.mimeType, fileUri: file.fileUri, displayName: file.displayName };
  const functionCall = call && { id: call.id, name: call.name, args: call.args };
  return { text, thought, inlineData, fileData, functionCall, functionResponse };
}

export function wireEvent(event: Event): object {
  const { actions } = event;
  const pending = Object.values(actions.requestedToolConfirmations ?? {});
  return {
    id: event.id,
    invocationId: event.invocationId,
    author: event.author,
    timestamp: event.timestamp,
    content: contentOf(event, pending),
    partial: event.partial,
    turnComplete: event.turnComplete,
    output: event.output,
    branch: event.branch,
    isolationScope: event.isolationScope,
    longRunningToolIds:
      pending.length > 0 ? pending.map(({ id }) => CONFIRMATION_PREFIX + id) : event.longRunningToolIds,
    finishReason: event.finishReason,
    usageMetadata: event.usageMetadata && wireUsage(event.usageMetadata),
    groundingMetadata: event.sources && {
      groundingChunks: event.sources.map(({ url, title }) => ({ web: { uri: url, title } })),
    },
    modelVersion: event.modelVersion,
    interrupted: event.interrupted,
    errorCode: event.errorCode,
    errorMessage: event.errorMessage,
    customMetadata: customMetadataOf(event),
    actions: {
      stateDelta: actions.stateDelta,
      artifactDelta: actions.artifactDelta,
      transferToAgent: actions.transferToAgent,
      escalate: actions.escalate,
      skipSummarization: actions.skipSummarization,
      rewindBeforeInvocationId: actions.rewindBeforeInvocationId,
      requestedAuthConfigs: {},
      requestedToolConfirmations: Object.fromEntries(pending.map((call) => [call.id, confirmationOf(call)])),
    },
  };
}

/** Google's Python server says `detail`, and its JavaScript server `error`. */
export function wireFailure({ message }: Failure): object {
  return { detail: message, error: message };
}

function wireUsage({ cost: _cost, modelCalls: _calls, ...counts }: Usage): Usage {
  return counts;
}

/** ADK's `actions` and parts refuse unknown fields, and its own `compaction` has another meaning. */
function customMetadataOf({ actions, content, usageMetadata, messageId }: Event): object | undefined {
  // Every rewind has the list, by which an import tells it from one of ADK's.
  if (actions.rewindBeforeInvocationId !== undefined)
    return { removedState: actions.removedState ?? [], rewindNote: actions.rewindNote };
  const { stateConflicts, failedCalls, compaction, innerCalls, callSeconds, mapStart } = actions;
  const { cost, modelCalls } = usageMetadata ?? {};
  let fileNotes: Record<string, string> | undefined;
  for (const { fileData } of content?.parts ?? [])
    if (fileData?.note !== undefined) fileNotes = { ...fileNotes, [fileData.fileUri]: fileData.note };
  const metadata = {
    stateConflicts,
    failedCalls,
    compaction,
    innerCalls,
    callSeconds,
    mapStart: mapStart && { map: mapStart.map, itemCount: mapStart.items.length },
    fileNotes,
    cost,
    modelCalls,
    messageId,
  };
  const any =
    stateConflicts ??
    failedCalls ??
    compaction ??
    innerCalls ??
    callSeconds ??
    mapStart ??
    fileNotes ??
    cost ??
    modelCalls ??
    messageId;
  return any === undefined ? undefined : metadata;
}

function contentOf({ content, actions }: Event, pending: readonly PendingCall[]): object | undefined {
  if (pending.length > 0) return { role: "model", parts: pending.map(requestFor) };
  if (actions.toolConfirmations) {
    const parts = Object.entries(actions.toolConfirmations).map(([id, confirmed]) => ({
      functionResponse: { id: CONFIRMATION_PREFIX + id, name: CONFIRMATION, response: { confirmed } },
    }));
    return { role: "user", parts };
  }
  return (
    content && {
      role: content.role === "model" ? "model" : "user",
      parts: content.parts.filter(isShown).map(wirePart),
    }
  );
}

/** A part may hold nothing but what its provider needs back. */
function isShown(part: Part): boolean {
  return (part.text ?? part.inlineData ?? part.fileData ?? part.functionCall ?? part.functionResponse) !== undefined;
}

function requestFor(call: PendingCall): object {
  const { id, name, args } = call;
  return {
    functionCall: {
      id: CONFIRMATION_PREFIX + id,
      name: CONFIRMATION,
      args: { originalFunctionCall: { id, name, args }, toolConfirmation: confirmationOf(call) },
    },
  };
}

function confirmationOf({ agent, name }: PendingCall): object {
  return { hint: `${agent} waits for approval to call ${name}.`, confirmed: false };
}
