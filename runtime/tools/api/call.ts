import { STATUS_CODES } from "node:http";
import { AdkError, messageOf } from "../../core/error.js";
import type { Json } from "../../core/json.js";
import { redact } from "../../values/secrets/redaction.js";
import { describeSize } from "../../values/units.js";
import { MAY_HAVE_ACTED, UnfinishedCall, UnsentCall } from "../execute.js";
import { networkCodeOf, wasNeverSent } from "../network-failure.js";
import type { ApiCall } from "./api-call.js";
import type { Endpoint } from "./endpoint.js";
import { askedWaitMs, exchange, type Reply } from "./exchange.js";
import { isSafeMethod } from "./operation.js";
import { locationOf, resultRequest } from "./redirects.js";
import { jsonOrText, replyText, resultOf, withHeaders } from "./reply.js";
import { type ApiRequest, requestOf } from "./request.js";
import { shownPath, withoutCredentials } from "./secrets.js";
import { textOf } from "./styles.js";

const QUOTED_CHARACTERS = 4000;

/** No error that it throws holds a credential, or has a cause that could. */
export async function callOperation(call: ApiCall): Promise<Json> {
  const deadline = performance.now() + call.endpoint.timeoutMs;
  const request = await requestOf(call);
  const reply = await exchange(request, call, deadline).catch((error: unknown) => {
    call.ctx.signal.throwIfAborted();
    throw lostCall(error, call);
  });
  if (reply.status === 303 && !isSafeMethod(request.method)) return resultElsewhere(request, reply, call, deadline);
  if (isSuccess(reply)) return wholeResult(reply, call);
  const message = `${call.endpoint.label} answered ${call.name} (${askedIn(reply, call)}) with ${refusalIn(reply, call)}`;
  // It is no `UnfinishedCall`, since an end user may read one of those, and this quotes the API's own words.
  throw new AdkError("tool", mayHaveActed(reply) ? `${message}; ${MAY_HAVE_ACTED}` : message);
}

/** A server or its gateway may fail after the work is done, and many answer a finished write with a 301 or a 302. */
function mayHaveActed({ method, status }: Reply): boolean {
  return !isSafeMethod(method) && (status >= 500 || status === 301 || status === 302);
}

/** A 303 says that the request was accepted, so no failure to read its result may invite a second one. */
async function resultElsewhere(request: ApiRequest, accepted: Reply, call: ApiCall, deadline: number): Promise<Json> {
  const { name, endpoint, ctx } = call;
  const unread = (reason: string): AdkError =>
    new AdkError(
      "tool",
      `${endpoint.label} accepted ${name}, so do not repeat it; its result could not be read: ${reason}`,
    );
  const location = locationOf(accepted, accepted.url);
  if (location?.origin !== accepted.url.origin) throw unread(refusalIn(accepted, call));
  const next = resultRequest(request, location, call);
  if (!next) {
    const body = { accepted: true, location: shownPath(location.pathname, endpoint.url) };
    return withHeaders(withoutCredentials(body, endpoint.credentials), accepted, call);
  }
  const reply = await exchange(next, call, deadline).catch((error: unknown) => {
    ctx.signal.throwIfAborted();
    throw unread(reasonOf(error, call));
  });
  if (!isSuccess(reply)) throw unread(refusalIn(reply, call));
  return wholeResult(reply, call);
}

function isSuccess({ status }: Reply): boolean {
  return status >= 200 && status <= 299;
}

async function wholeResult(reply: Reply, call: ApiCall): Promise<Json> {
  if (!reply.isCut) return withHeaders(await resultOf(reply, call), reply, call);
  const limit = describeSize(call.endpoint.maxReplyBytes);
  throw new AdkError("tool", `${call.name} succeeded, but its reply is larger than the limit of ${limit}`);
}

function reasonOf(error: unknown, { endpoint }: ApiCall): string {
  return redact(messageOf((error as Error).cause ?? error), endpoint.credentials);
}

function lostCall(error: unknown, call: ApiCall): AdkError {
  const { name, operation, endpoint } = call;
  if (wasNeverSent(error)) {
    const message = `${endpoint.label} could not be reached, so ${name} did not run: ${networkCodeOf(error)}`;
    return new UnsentCall(name, { kind: "tool", message });
  }
  const message = `${endpoint.label} gave no whole reply to ${name}: ${reasonOf(error, call)}`;
  return isSafeMethod(operation.method) ? new AdkError("tool", message) : new UnfinishedCall(message);
}

function askedIn({ method, url }: Reply, { endpoint }: ApiCall): string {
  return `${method} ${quote(shownPath(url.pathname, endpoint.url), endpoint)}`;
}

/** A cut would disguise a secret, so it comes last. */
function quote(text: string, { credentials }: Endpoint): string {
  const hidden = redact(text, credentials);
  return hidden.length > QUOTED_CHARACTERS ? `${hidden.slice(0, QUOTED_CHARACTERS)}…` : hidden;
}

function refusalIn(reply: Reply, { endpoint }: ApiCall): string {
  const status = `${reply.status} ${STATUS_CODES[reply.status] ?? ""}`.trim();
  const target = reply.status < 400 ? locationOf(reply, reply.url) : undefined;
  const detail = target
    ? `the redirect to ${target.origin}${shownPath(target.pathname, endpoint.url)} was not followed`
    : (replyText(reply)?.trim() ?? (reply.bytes.length > 0 ? `${reply.bytes.length} bytes that are not text` : ""));
  // JSON is written anew, since an escape would disguise a secret.
  const quoted = quote(textOf(jsonOrText(detail)), endpoint);
  const waitMs = reply.status >= 400 && askedWaitMs(reply.headers);
  const wait = waitMs ? ` (it asks for a wait of ${Math.ceil(waitMs / 1000)} s)` : "";
  return `${status}${wait}${quoted && `: ${quoted}`}`;
}
