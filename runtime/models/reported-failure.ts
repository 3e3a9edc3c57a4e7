import { readErrorBody } from "./error-body.js";
import { type ApiFailure, type FailureKind, RequestFailure } from "./failure.js";
import { overflowIn } from "./overflow.js";

/** A day's quota at Google comes with a wait of seconds too, though it will not be back by then. */
const EXHAUSTED = /insufficient_quota|billing_error|spend_limit_reached|"quotaId":\s*"[^"]*PerDay|"quotaValue":\s*"0"/;
/** Some servers give status 400 for a fault of the account, or for a model that they do not have. */
const ACCOUNT =
  /api[_ ]key|authenticat|billing|credit|balance|quota|usage limits|location is not supported|organization has been disabled/i;
const UNKNOWN_MODEL =
  /(invalid|unknown|not a valid|no such)[_ ]model|model[_ ](not[_ ](found|exist)|decommissioned)|model \S+ (does not exist|(is |was )?not found)/i;
const SLIP =
  /tool_use_failed|json_validate_failed|output_parse_failed|error parsing tool call|failed to parse (tool call|input at pos)|MALFORMED_FUNCTION_CALL/i;
const SETTING =
  /max_?(completion_|output_?)?tokens|temperature|top_p|reasoning[._]effort|effort level|thinking[_ ](level|budget)/i;
/** These are about the content under any status: a chat template's 500, a moderator's 403, or a router's 404. */
const CONTENT = [
  /roles must alternate|unexpected role|jinja|chat template|template ?error|role not supported|cannot use \w+ with stream/i,
  /unsupported param|(image|audio) input|(load|process|decode) image|image: unknown format|invalid_image/i,
  /content[_ ](filter|policy|management)|invalid_prompt|was flagged/i,
];
// An error inside a stream has no status, so its labels stand for one.
const TRANSIENT_LABEL = /server_?error|api_error|overloaded|rate_limit|timeout|unavailable|internal/i;
const REFUSED_LABEL = /invalid_request|invalid_argument|bad_?request/i;

/** Judges an error's body, which came with this response's status or, without `response`, after status 200. */
export function reportedFailure(body: unknown, response?: Pick<Response, "status" | "headers">): RequestFailure {
  const { reason, labels } = readErrorBody(body);
  const status = response?.status ?? labels.map(Number).find((code) => code >= 400 && code < 600);
  const text = typeof body === "string" ? body : JSON.stringify(body);
  const verdict = judge(reason, labels.join(" "), text, status);
  const isForbidden = verdict.kind === "transient" && response?.headers.get("x-should-retry") === "false";
  return new RequestFailure({
    ...verdict,
    ...(isForbidden && { kind: "final" }),
    message: reason,
    status,
    waitMs: requestedWaitMs(response?.headers, text),
  });
}

function judge(reason: string, labels: string, text: string, status?: number): Pick<ApiFailure, "kind" | "tokens"> {
  if (status === 401 || status === 402 || EXHAUSTED.test(text)) return { kind: "final" };
  const words = `${labels} ${reason}`;
  if (SLIP.test(words)) return { kind: "slip" };
  // A rate limit speaks of tokens too, but it passes unless one request alone is over it.
  if (status === 429 && !/request too large/i.test(reason)) return { kind: "transient" };
  const counts = text.match(/"n_(ctx|prompt_tokens)":\s*\d+/g) ?? [];
  return overflowIn([...counts, words].join(" "), status) ?? { kind: kindOf(words, labels, status) };
}

function kindOf(words: string, labels: string, status: number | undefined): FailureKind {
  const isAboutContent = CONTENT.some((pattern) => pattern.test(words));
  const isBadRequest = status === undefined ? REFUSED_LABEL.test(labels) : [400, 415, 422, 501].includes(status);
  if (isBadRequest || isAboutContent) {
    if (!isAboutContent && (ACCOUNT.test(words) || UNKNOWN_MODEL.test(words))) return "final";
    return SETTING.test(words) ? "setting" : "refused";
  }
  const passes =
    status === undefined ? TRANSIENT_LABEL.test(labels) : status === 408 || status === 409 || status >= 500;
  return passes ? "transient" : "final";
}

/** The wait is in `retry-after-ms`, in `retry-after` as seconds or a date, or in the body of Google's errors. */
function requestedWaitMs(headers: Headers | undefined, text: string): number | undefined {
  const after = headers?.get("retry-after") ?? /"retryDelay":\s*"([\d.]+)s"/.exec(text)?.[1] ?? "";
  const waits = [
    Number.parseFloat(headers?.get("retry-after-ms") ?? ""),
    Number.parseFloat(after) * 1000,
    Date.parse(after) - Date.now(),
  ];
  return waits.find((wait) => wait >= 0);
}
