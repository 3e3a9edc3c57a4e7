import { INTERNAL_ERROR, type JSONRPCMessage, parseJSONRPCMessage, type RequestId } from "@modelcontextprotocol/client";
import { isRecord, parseJson } from "../../values/json.js";
import { parseExactJson } from "../../values/model-json.js";

export const MAX_MESSAGE_BYTES = 64 * 1024 * 1024;
export const TOO_LARGE = "the reply is larger than 64 MiB";

/**
 * The messages in one JSON text, which may be a batch. The client's own reading rounds large integers, and drops a
 * malformed reply, whose request would then wait until its timeout.
 */
export function readMessages(text: string): JSONRPCMessage[] {
  return [parseJson(text)].flat().flatMap((message, index) => {
    if (!isRecord(message) || !("jsonrpc" in message)) return [];
    const { id, method, result } = message;
    try {
      const hasData = isRecord(result) && result.structuredContent !== undefined;
      return parseJSONRPCMessage(hasData ? [parseExactJson(text)].flat()[index] : message);
    } catch {
      const isReply = method === undefined && (typeof id === "number" || typeof id === "string");
      return isReply ? malformedReply(id, text) : [];
    }
  });
}

/** Stands in for a reply that cannot be had, so that its request fails at once and alone. */
export function failedReply(id: RequestId, message: string): JSONRPCMessage {
  return { jsonrpc: "2.0", id, error: { code: INTERNAL_ERROR, message } };
}

export function malformedReply(id: RequestId, text: string): JSONRPCMessage {
  return failedReply(id, `the reply is malformed: ${text}`);
}
