import type { SessionKey, UserKey } from "../../core/store.js";
import { hashKey } from "./database.js";

export function appHash({ appName }: UserKey): string {
  return hashKey(appName);
}

export function userHash({ appName, userId }: UserKey): string {
  return hashKey(appName, userId);
}

export function sessionHash({ appName, userId, sessionId }: SessionKey): string {
  return hashKey(appName, userId, sessionId);
}
