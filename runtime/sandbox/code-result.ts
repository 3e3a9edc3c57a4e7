import type { JsonObject } from "../core/json.js";
import type { SandboxResult } from "./result.js";

/** A hook or a denial can put something else in the envelope's place. */
export function codeResultOf(response: JsonObject | undefined): SandboxResult | undefined {
  const fits =
    typeof response?.durationMs === "number" &&
    [response.status, response.stdout, response.stderr].every((field) => typeof field === "string");
  return fits ? (response as unknown as SandboxResult) : undefined;
}
