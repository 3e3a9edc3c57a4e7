// An API that lists reply headers gives `{ body, headers }` for each call, and any other gives the body alone.

import type { JsonSchema } from "../../core/json-schema.js";
import { isHeaderName } from "../../values/headers.js";
import { isCredentialName } from "../../values/secrets/credentials.js";
import type { ApiOperation } from "./operation.js";

/** Such a token is a place in a list, and grants nothing. */
const PAGE_TOKEN = /(page|paging|pagination|next|continuation|cursor)[-_]?token$/i;

/** Why a model may not be given this header of a reply, if it may not. */
export function replyHeaderProblem(name: string): string | undefined {
  if (!isHeaderName(name)) return `${JSON.stringify(name)} cannot name an HTTP header`;
  if (!isCredentialName(name.replace(PAGE_TOKEN, ""))) return undefined;
  return `${name} is named like a cookie or a credential, so no model may read it`;
}

/** What a call of the operation gives, as far as that is known. */
export function resultSchemaOf(
  { response }: ApiOperation,
  replyHeaders: readonly string[] = [],
): JsonSchema | undefined {
  if (replyHeaders.length === 0) return response;
  const headers: JsonSchema = {
    type: "object",
    properties: Object.fromEntries(replyHeaders.map((name) => [name, { type: "string" }])),
    additionalProperties: false,
  };
  return {
    type: "object",
    properties: { body: response ?? {}, headers },
    required: ["body", "headers"],
    additionalProperties: false,
  };
}
