import { AdkError } from "../../core/error.js";
import { isStateKey, parsePath, type StatePath } from "../../values/path.js";

/** `what` names the option, for the error. */
export function checkedPath(text: unknown, what: string): StatePath {
  const path = typeof text === "string" ? parsePath(text) : undefined;
  if (path) return path;
  throw new AdkError(
    "config",
    `${what} must be a path, such as "order.customer.name", and not ${JSON.stringify(text)}`,
  );
}

export function checkKey(text: unknown, what: string): void {
  if (typeof text === "string" && isStateKey(text)) return;
  throw new AdkError("config", `${what} must be a state key, such as "order", and not ${JSON.stringify(text)}`);
}
