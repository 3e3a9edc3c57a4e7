import type { Locals } from "../../core/context.js";
import { isHeaderValue } from "../../values/headers.js";
import { credentialsOf } from "../../values/secrets/credentials.js";
import { UnsentCall } from "../execute.js";
import type { Endpoint } from "./endpoint.js";

/** The endpoint for one call alone, with the headers that its run's locals fill, and their values among the credentials. */
export function withLocalHeaders(endpoint: Endpoint, locals: Locals, operation: string): Endpoint {
  if (endpoint.localHeaders.length === 0) return endpoint;
  const headers = { ...endpoint.headers };
  const credentials = [...endpoint.credentials];
  for (const [header, key] of endpoint.localHeaders) {
    const given: unknown = Reflect.get(locals, key);
    const problem = problemWith(given);
    if (problem) {
      const need = `${endpoint.label} takes its ${header} header from locals.${key}`;
      throw new UnsentCall(operation, {
        kind: "config",
        message: `${operation} was not sent: ${need}, which ${problem}`,
      });
    }
    const value = String(given).trim();
    headers[header] = value;
    credentials.push(...credentialsOf(undefined, { [header]: value, [key]: value }, [header]));
  }
  // The longest goes first, since one credential may hold another.
  return { ...endpoint, headers, credentials: [...new Set(credentials)].sort((a, b) => b.length - a.length) };
}

function problemWith(value: unknown): string | undefined {
  if (value === undefined || value === null) return "this run was not given";
  if (typeof value !== "string") return "is not text";
  if (value.trim() === "") return "is empty";
  return isHeaderValue(value.trim()) ? undefined : "is not one line of Latin-1 text";
}
