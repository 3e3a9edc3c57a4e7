import type { ApiFailure } from "./failure.js";

const TOO_MANY_TOKENS = [
  /(prompt|input|request|conversation)( \(.{0,30}\))? (is )?too (long|large)/i,
  /(exceed|longer than|greater than|too large for).{0,60}(context|model token limit|(input|prompt|model|max) length)/i,
  /context[_ ](length|window|size).{0,20}exceed|exceed_context_size|context (length (is|of) only|overflow)/i,
  /maximum (context|prompt) length is/i,
  /(input|prompt) tokens?.{0,40}exceed|input token count is \d+ but/i,
  /reduce the length of the (messages|prompt)|range of input length/i,
  // With no cap in the request, vLLM takes for one whatever the prompt leaves of the context.
  /max_tokens must be at least 1, got (-\d|0)/,
  /`inputs`.{0,40}(must be <=|must have less than)/,
];

/** The numbers in these are no counts of tokens. */
const TOO_MANY_BYTES = [
  /request_too_large|(entity|payload|body) (is )?too large|(payload|request|body) size exceeds/i,
  /too (many images|much media)|at most \d+ image|many-image|(maximum|max) (number )?of (\d+ )?(images|PDF pages)/i,
  /string too long.{0,60}length \d{6}|'(messages|input)': array too long/i,
];

const LIMIT = [
  /"n_ctx":\s*(\d+)/,
  /(?:tokens|(?:\+|exceeded:) \d+) > (\d+)/,
  /with (\d+) maximum context/,
  /(?:context|prompt|input|model) (?:length|size|window)(?: is| of)?(?: only)? \(?(\d+)(?: tokens|\)?[.,]| but|\)?$)/,
  /(?:must be <=|less than|\[1,|[Ll]imit(?: of| is|:)?|allowed|supports up to) \(?(\d+)/,
];
const PROMPT = [
  /"n_prompt_tokens":\s*(\d+)/,
  /(\d+) (?:in the messages|in your prompt|input tokens|tokens from the input|`inputs` tokens|\+ \d+ >)/,
];
/** These counts include the room for the answer, where the server sets that aside. */
const TOTAL = [
  /(?:too long:|limit exceeded:|resulted in|[Rr]equested:?(?: about)?|contains|token count(?: of| is)?|Current length is|Given:) \(?(\d+)/,
  /(?:[Ii]nput|request|prompt)(?: length)? \((\d+)/,
];
const RESERVED = [
  /(\d+) (?:in the (?:completion|output)|(?:tokens )?for the completion|output tokens|`max_new_tokens`)/,
  /(?:is too large:|\d \+) (\d+)/,
];

/** A limit on the rate or the cost of tokens counts as an overflow only if it says that one request alone is over it. */
export function allowanceOverflowIn(words: string): Pick<ApiFailure, "kind" | "tokens"> | undefined {
  const [, limit, sent] = /\(TPM\): Limit (\d+), (?:Used \d+, )?Requested ~?(\d+)/.exec(words) ?? [];
  if (Number(sent) > Number(limit) && Number(limit) > 0)
    return { kind: "overflow", tokens: { sent: Number(sent), limit: Number(limit) } };
  return /request too large|prompt tokens limit exceeded/i.test(words) ? overflowIn(words, undefined) : undefined;
}

/**
 * The failure, if the server's words say that the request is too large. `limit` is what the prompt may take, after the
 * room for the answer. When that room alone fills the context, the token cap is at fault and no history would fit.
 */
export function overflowIn(words: string, status: number | undefined): Pick<ApiFailure, "kind" | "tokens"> | undefined {
  if (TOO_MANY_BYTES.some((pattern) => pattern.test(words))) return { kind: "overflow" };
  if (!TOO_MANY_TOKENS.some((pattern) => pattern.test(words))) return status === 413 ? { kind: "overflow" } : undefined;
  const plain = words.replace(/(?<=\d),(?=\d{3}\b)/g, "");
  const [whole, prompt, total, reserved = 0] = [LIMIT, PROMPT, TOTAL, RESERVED].map((patterns) => {
    const found = patterns.map((pattern) => pattern.exec(plain)?.[1]).find(Boolean);
    return found ? Number(found) : undefined;
  });
  if (whole !== undefined && reserved >= whole) return { kind: "final" };
  const sent = prompt ?? (total && total - reserved);
  const tokens = { ...(sent && { sent }), ...(whole && { limit: whole - reserved }) };
  return sent || whole ? { kind: "overflow", tokens } : { kind: "overflow" };
}
