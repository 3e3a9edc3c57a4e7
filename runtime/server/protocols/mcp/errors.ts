import type { JSONRPCErrorResponse, RequestId } from "@modelcontextprotocol/server";
import type { Failure } from "../../failure.js";

const PARSE_ERROR = -32700;
const INTERNAL_ERROR = -32603;
/** The first of the codes that JSON-RPC leaves to servers. */
export const REFUSED = -32000;

export interface ErrorMessage extends Omit<JSONRPCErrorResponse, "id"> {
  readonly id: RequestId | null;
}

/** JSON-RPC's error for a message that was turned away, or that could not be read. */
export function errorMessage({ status, message }: Failure, id: RequestId | null = null): ErrorMessage {
  const code = status === 400 ? PARSE_ERROR : status >= 500 ? INTERNAL_ERROR : REFUSED;
  return { jsonrpc: "2.0", id, error: { code, message } };
}
