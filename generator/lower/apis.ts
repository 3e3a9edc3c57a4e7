import type { ApiDeclaration, EnvValue } from "../../runtime/app/declaration.js";
import { isFromLocals } from "../../runtime/app/env-headers.js";
import { isFramingHeader } from "../../runtime/tools/api/headers.js";
import { replyHeaderProblem } from "../../runtime/tools/api/reply-headers.js";
import { isHeaderValue } from "../../runtime/values/headers.js";
import { compact } from "../../runtime/values/json.js";
import { quote } from "../diagnostics/suggest.js";
import { isUrl, OpenApiDocument } from "../openapi/document.js";
import { isWholeAddress, serverOf } from "../openapi/servers.js";
import { unlessEmpty } from "../records.js";
import type { Source } from "../source/source.js";
import type * as Written from "../source/spec-types.js";
import type { Path } from "../source/tree.js";
import { lowerOperations } from "./api-operations.js";
import { literalOf, lowerEnvValue, reportUnexpanded } from "./env.js";
import { lowerApproval } from "./functions.js";
import { lowerApiHeaders } from "./headers.js";
import type { Lowering } from "./lowering.js";
import { DURATION, lowerQuantity, OUTPUT_SIZE } from "./quantities.js";

/** It gives nothing for an API whose document cannot be used. */
export function lowerApi(lowering: Lowering, written: Written.Api, name: string): ApiDeclaration | undefined {
  const { source } = lowering;
  const at = ["apis", name];
  const settings = {
    headers: lowerApiHeaders(source, written.headers, [...at, "headers"]),
    replyHeaders: lowerReplyHeaders(source, written.reply_headers, [...at, "reply_headers"]),
    approval:
      written.approval === "never"
        ? ("never" as const)
        : lowerApproval(lowering, written.approval, name, [...at, "approval"], "always, never"),
    timeoutMs: lowerQuantity(source, written.timeout, [...at, "timeout"], DURATION),
    maxReplyBytes: lowerQuantity(source, written.max_reply, [...at, "max_reply"], OUTPUT_SIZE),
  };
  checkHeaders(source, settings.headers, [...at, "headers"]);
  const document = openDocument(lowering, written.openapi, [...at, "openapi"]);
  if (!document) return undefined;
  const baseUrl = lowerBaseUrl(source, written, document, at);
  const chosen = lowerOperations(source, written, document, at);
  return chosen && compact<ApiDeclaration>({ baseUrl, ...settings, ...chosen });
}

function checkHeaders(source: Source, headers: ApiDeclaration["headers"], at: Path): void {
  for (const [header, value] of Object.entries(headers ?? {})) {
    const literal = !isFromLocals(value) && literalOf(value, [...at, header]);
    if (literal) reportUnexpanded(source, ...literal);
    if (isFramingHeader(header))
      source.report("invalid-name", { keyOf: [...at, header] }, `${header} is set by the HTTP client; remove it`);
    else if (typeof value === "string" && !isHeaderValue(value.trim()))
      source.report("invalid-value", [...at, header], "a header holds one line of Latin-1 text");
  }
}

function lowerReplyHeaders(source: Source, written: readonly string[] = [], at: Path): readonly string[] | undefined {
  for (const [index, header] of written.entries()) {
    const problem = replyHeaderProblem(header);
    if (problem) source.report("invalid-name", [...at, index], problem);
  }
  return unlessEmpty(written);
}

function openDocument(lowering: Lowering, written: string | undefined, at: Path): OpenApiDocument | undefined {
  const { source, project } = lowering;
  if (written === undefined) return undefined;
  if (isUrl(written)) {
    source.report("invalid-value", at, "a build fetches nothing; save the document in the project, and give its path");
    return undefined;
  }
  const opened = OpenApiDocument.open(lowering.projectPath(written), project.read, () => source.placeOf(at));
  if (opened instanceof OpenApiDocument) return opened;
  source.diagnostics.push(opened);
  return undefined;
}

function lowerBaseUrl(source: Source, written: Written.Api, document: OpenApiDocument, api: Path): EnvValue {
  const at = [...api, "base_url"];
  if (written.base_url !== undefined) {
    const baseUrl = lowerEnvValue(source, written.base_url, at);
    const literal = literalOf(baseUrl, at);
    if (literal && !reportUnexpanded(source, ...literal) && !isWholeAddress(literal[0]))
      source.report("invalid-value", literal[1], "write an http:// or https:// address, with no user name or password");
    return baseUrl;
  }
  const server = serverOf(document) ?? "";
  if (!isWholeAddress(server) && !source.isDamaged(at)) {
    const reason = server
      ? `the document's server, ${quote(server)}, is not a whole address`
      : "its document names no server";
    source.report("missing-key", { keyOf: api }, `this API needs base_url, since ${reason}`);
  }
  return server;
}
