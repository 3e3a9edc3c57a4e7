import type { EnvValue } from "./declaration.js";

/** The names of the headers that come from variables, and so may be secret whatever they are called. */
export function headersFromEnv(headers: Readonly<Record<string, EnvValue>> = {}): string[] {
  return Object.keys(headers).filter((name) => typeof headers[name] !== "string");
}
