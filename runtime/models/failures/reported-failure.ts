import { readErrorBody } from "./error-body.js";
import { type ApiFailure, type FailureKind, RequestFailure } from "./failure.js";
import { allowanceOverflowIn, overflowIn } from "./overflow.js";

/** A day's quota at Google comes with a wait of seconds too, though it will not be back by then. */
const EXHAUSTED = /insufficient_quota|billing_error|spend_limit_reached|"quotaId":\s*"[^"]*PerDay|"quotaValue":\s*"0"/;
/** These codes blame the key or the model's name. Words are no guide to that, since an error may quote the user's own. */
const NOT_ABOUT_CONTENT =
  /"(code|type|reason)":\s*"(API_KEY_\w+|invalid_api_key|authentication_error|model_not_found|invalid_model|(AccessDenied|UnrecognizedClient|InvalidSignature|ExpiredToken|ResourceNotFound)Exception)"/;
const SLIP =
  /tool_use_failed|json_validate_failed|output_parse_failed|error parsing tool call|failed to parse (tool call|input at pos)|MALFORMED_FUNCTION_CALL/i;
/** These are about the content even under a status that blames the server, such as a chat template's 500. */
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
    ...(isForbidden && { kind: "final", isOutage: true }),
    ...(verdict.kind === "final" && (status === 402 || EXHAUSTED.test(text)) && { isOutage: true }),
    // Google gives this for too long an input, as well as for faults of its own.
    ...(status === 500 && labels.includes("INTERNAL") && { mayBeRefusal: true }),
    message: reason,
    status,
    waitMs: requestedWaitMs(response?.headers, text),
  });
}

function judge(reason: string, labels: string, text: string, status?: number): Pick<ApiFailure, "kind" | "tokens"> {
  if (status === 401 || EXHAUSTED.test(text) || NOT_ABOUT_CONTENT.test(text)) return { kind: "final" };
  const words = `${labels} ${reason}`;
  if (SLIP.test(words)) return { kind: "slip" };
  if (status === 402) return allowanceOverflowIn(reason) ?? { kind: "final" };
  if (status === 429) return allowanceOverflowIn(reason) ?? { kind: "transient" };
  const counts = text.match(/"n_(ctx|prompt_tokens)":\s*\d+/g) ?? [];
  return overflowIn([...counts, words].join(" "), status) ?? { kind: kindOf(words, labels, status) };
}

function kindOf(words: string, labels: string, status: number | undefined): FailureKind {
  if (CONTENT.some((pattern) => pattern.test(words))) return "refused";
  if (status === undefined)
    return TRANSIENT_LABEL.test(labels) && !REFUSED_LABEL.test(labels) ? "transient" : "refused";
  if (status === 408 || status === 409 || (status >= 500 && status !== 501)) return "transient";
  return status >= 400 ? "refused" : "final";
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
