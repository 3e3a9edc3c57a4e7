import { AdkError } from "../core/error.js";

/** Artifacts and memory are stored only for a session that exists, so that a late write brings no deleted one back. */
export function missingSession(): AdkError {
  return new AdkError("session", "the session has been deleted or was never created, so nothing was stored for it");
}
