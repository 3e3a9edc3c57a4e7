import { createHash } from "node:crypto";
import type { SessionKey, UserKey } from "../../core/store.js";

/** Ids may be of any length and hold NUL or lone surrogates, so rows are keyed by a hash and hold them as JSON. */
export function hashKey(...parts: string[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 40);
}

export function appHash({ appName }: UserKey): string {
  return hashKey(appName);
}

export function userHash({ appName, userId }: UserKey): string {
  return hashKey(appName, userId);
}

export function sessionHash({ appName, userId, sessionId }: SessionKey): string {
  return hashKey(appName, userId, sessionId);
}

export function pausedCallHash(user: UserKey, callId: string): string {
  return hashKey(userHash(user), callId);
}
