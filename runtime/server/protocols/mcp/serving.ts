import type { ServerContext } from "@modelcontextprotocol/server";
import type { Runner } from "../../../runner.js";
import type { Access } from "../../access/access.js";
import type { HttpError } from "../../failure.js";
import type { Service } from "../../service.js";
import type { Ask } from "./approval.js";

/** Who is served, and what their transport adds. */
export interface Serving {
  readonly service: Service;
  readonly runner: Runner;
  readonly access: Access;
  readonly userId: string;
  /** `modern` is 2026-07-28 and later. */
  readonly era: "legacy" | "modern";
  /** How large a result the client can take, if it is sent now. */
  resultBytes(): number;
  /** How to ask a legacy client within this call, if it shows forms. */
  askWithin(context: ServerContext): Ask | undefined;
  /** Told when admission turns a call away. */
  onRefused?(refusal: HttpError): void;
}
