/** These arise before a request's first byte is sent. */
const UNREACHED_CODES: ReadonlySet<unknown> = new Set([
  "ECONNREFUSED",
  "ENOTFOUND",
  "EAI_AGAIN",
  "UND_ERR_CONNECT_TIMEOUT",
]);

/** The system's code for a failure of `fetch`. */
export function networkCodeOf(error: unknown): string | undefined {
  return (error as { cause?: NodeJS.ErrnoException } | undefined)?.cause?.code;
}

export function wasNeverSent(error: unknown): boolean {
  return UNREACHED_CODES.has(networkCodeOf(error));
}
