import { setTimeout } from "node:timers/promises";
import type { Part } from "../../core/content.js";
import type { Exchange } from "../exchange.js";
import { type Body, checkSize, parseBody } from "./body.js";

/** The body of a request that may carry files, as base64 in its JSON or as the fields of a form. */
export interface Upload {
  readonly body: Body;
  /** Whether it is a form with no field `request`, and so has an empty `body`. */
  readonly lacksRequest: boolean;
  /** The files of a form. */
  readonly files: readonly Part[];
  /** Refuses a body that is too large without its files. `parts` are those that were read from the JSON. */
  checkRest(parts: readonly Part[]): void;
}

/** A body past `bodyBytes` holds one of the slots for transfers, until the route calls `exchange.endTransfer`. */
export async function readUpload(exchange: Exchange): Promise<Upload> {
  const { bodyBytes } = exchange.service.limits;
  const bytes = await exchange.bytes((size) => admitUpload(exchange, size));
  const type = exchange.http.req.header("content-type") ?? "";
  const form = /^multipart\/form-data *(;|$)/i.test(type)
    ? await (await import("./form.js")).parseForm(bytes, type)
    : undefined;
  const lacksRequest = form !== undefined && form.request === undefined;
  const body = lacksRequest ? {} : parseBody(form?.request ?? bytes, exchange.shapeLimits);
  // Storing a large file holds the process up too, so other requests are answered first.
  if (bytes.length > bodyBytes) await setTimeout(1);
  return {
    body,
    lacksRequest,
    files: form?.files ?? [],
    checkRest: restChecker(bytes.length - (form?.fileBytes ?? 0), bodyBytes),
  };
}

/** Refuses an upload of this size, or takes the slot that it needs. */
export function admitUpload(exchange: Exchange, bytes: number): void {
  checkSize("the body", bytes, exchange.service.limits.uploadBytes);
  exchange.beginTransfer(bytes);
}

/** Made apart from `readUpload`, so that the function does not keep the body's bytes alive. */
function restChecker(bytes: number, limit: number): Upload["checkRest"] {
  return (parts) => {
    const rest = parts.reduce((left, { inlineData }) => left - (inlineData?.data.length ?? 0), bytes);
    checkSize("the body without its files", rest, limit);
  };
}
