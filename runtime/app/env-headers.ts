import type { FromLocals } from "../tools/api/endpoint.js";
import type { EnvValue } from "./declaration.js";

/** The names of the headers that are not written in the spec, and so may be secret whatever they are called. */
export function headersFromEnv(headers: Readonly<Record<string, EnvValue | FromLocals>> = {}): string[] {
  return Object.keys(headers).filter((name) => typeof headers[name] !== "string");
}

export function isFromLocals(value: EnvValue | FromLocals): value is FromLocals {
  return typeof value === "object" && "fromLocals" in value;
}
