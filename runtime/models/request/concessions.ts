import type { ApiFailure } from "../failures/failure.js";

const REFUSING =
  /unsupported|not support|n't support|unrecogni[sz]ed|unknown|unexpected|unavailable|not (permitted|allowed|available|implemented)|cannot use|must be (verified|false)/i;

function refusing(subject: RegExp): (words: string) => boolean {
  return (words) => subject.test(words) && REFUSING.test(words);
}

/**
 * Servers that share an API disagree on these points, and an address does not tell which server is behind it.
 * Each change to a request is listed with the test for the refusal that asks for it.
 */
const ASKED_FOR_BY = {
  noStream: refusing(/\bstream(ing)?\b/i),
  noStreamOptions: refusing(/stream_options|include_usage/),
  noStrict: refusing(/\bstrict\b/),
  noResponseFormat: refusing(/response[_ ]format|json_schema/),
  /** A provider of the AI SDK asks for a schema in its own way, which may be a forced call of a tool. */
  noOutputSchema: (words) => /response[_ ]?(format|schema)|json_schema|output_config|tool_?choice/i.test(words),
  noSystemRole: refusing(/system (role|message|prompt)|role.{0,30}'system'|developer instruction/i),
  noReasoning: refusing(/\breasoning(_content|_details)?\b/),
  /** DeepSeek and Kimi want the field on every assistant's message, even on one that another model wrote. */
  blankReasoning: (words) => /reasoning_content/.test(words) && /missing|must be passed/i.test(words),
  olderTokenField: refusing(/(?<!use .?)max_completion_tokens/i),
  noEncryptedReasoning: refusing(/encrypted[_ ]content|['".]include\b/i),
  noCaching: refusing(/cache_control/),
  lowOrHighThinking: refusing(/thinking[_ ]level.{0,12}(minimal|medium)/i),
  thinkingBudget: refusing(/thinking[_ ]level/i),
} satisfies Record<string, (words: string) => boolean>;

export type Concession = keyof typeof ASKED_FOR_BY;

export type Concessions = ReadonlySet<Concession>;

/** The first of the `possible` changes that the failure asks for, and that has not been made. */
export function concessionFor(
  { kind, message }: ApiFailure,
  possible: readonly Concession[],
  conceded: Concessions,
): Concession | undefined {
  if (kind !== "refused") return undefined;
  return possible.find((concession) => !conceded.has(concession) && ASKED_FOR_BY[concession](message));
}
