import { STATUS_CODES } from "node:http";
import { AdkError, messageOf } from "../../core/error.js";
import type { Json } from "../../core/json.js";
import { redact } from "../../values/redaction.js";
import { describeSize } from "../../values/units.js";
import { UnfinishedCall } from "../execute.js";
import { wasNeverSent } from "../network-failure.js";
import type { ApiCall } from "./api-call.js";
import { exchange, locationOf, type Reply } from "./exchange.js";
import { isSafeMethod } from "./operation.js";
import { jsonOrText, replyText, resultOf } from "./reply.js";
import { requestOf } from "./request.js";
import { textOf } from "./styles.js";

const QUOTED_CHARACTERS = 4000;

/** No error that it throws holds a credential, or has a cause that could. */
export async function callOperation(call: ApiCall): Promise<Json> {
  const { name, endpoint, ctx } = call;
  const request = await requestOf(call);
  const reply = await exchange(request, { ...endpoint, signal: ctx.signal }).catch((error: unknown) => {
    ctx.signal.throwIfAborted();
    throw lostCall(error, call);
  });
  if (reply.status < 200 || reply.status > 299) throw refusal(reply, call);
  if (!reply.isCut) return resultOf(reply, call);
  const limit = describeSize(endpoint.maxReplyBytes);
  throw new AdkError("tool", `${name} succeeded, but its reply is larger than the limit of ${limit}`);
}

function lostCall(error: unknown, { name, operation, endpoint }: ApiCall): AdkError {
  const reason = redact(messageOf((error as Error).cause ?? error), endpoint.credentials);
  if (wasNeverSent(error))
    return new AdkError("tool", `${endpoint.label} could not be reached, so ${name} did not run: ${reason}`);
  const message = `${endpoint.label} gave no whole reply to ${name}: ${reason}`;
  return isSafeMethod(operation.method) ? new AdkError("tool", message) : new UnfinishedCall(message);
}

function refusal(reply: Reply, { name, endpoint }: ApiCall): AdkError {
  const status = `${reply.status} ${STATUS_CODES[reply.status] ?? ""}`.trim();
  const target = reply.status < 400 ? locationOf(reply, reply.url) : undefined;
  const detail = target
    ? `the redirect to ${target.origin}${target.pathname} was not followed`
    : (replyText(reply)?.trim() ?? (reply.bytes.length > 0 ? `${reply.bytes.length} bytes that are not text` : ""));
  // JSON is written anew, since an escape would disguise a secret. A cut would too, so it comes last.
  const hidden = redact(textOf(jsonOrText(detail)), endpoint.credentials);
  const quoted = hidden.length > QUOTED_CHARACTERS ? `${hidden.slice(0, QUOTED_CHARACTERS)}…` : hidden;
  return new AdkError("tool", `${endpoint.label} answered ${name} with ${status}${quoted && `: ${quoted}`}`);
}
