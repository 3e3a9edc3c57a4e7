import type { ApprovalContext } from "../../core/context.js";
import { AdkError } from "../../core/error.js";
import type { Predicate } from "../../core/hooks.js";
import type { JsonObject } from "../../core/json.js";
import type { JsonSchema } from "../../core/json-schema.js";
import type { AnyState } from "../../core/state.js";
import type { Tool, Toolset } from "../../core/tool.js";
import { checkSchema } from "../../values/schema/keywords.js";
import { withDefinitions } from "../../values/schema/refs.js";
import { credentialsOf } from "../../values/secrets/credentials.js";
import { LONGEST_TIMER_MS } from "../../values/units.js";
import { fallbackNames } from "../mcp/names.js";
import { unsendable } from "./api-call.js";
import { checkArguments } from "./arguments.js";
import { checkedHeaders, checkedUrl, type Endpoint, type FromLocals } from "./endpoint.js";
import { withLocalHeaders } from "./local-headers.js";
import { type ApiOperation, descriptionOf, isSafeMethod, mayNeedApproval } from "./operation.js";
import { replyHeaderProblem, resultSchemaOf } from "./reply-headers.js";

export interface ApiToolsetOptions<S = AnyState> {
  readonly name: string;
  /** Each operation's path is added to its own. Its query is sent with each request. */
  readonly baseUrl: string;
  /** Sent with each request. No argument can replace one. `{ fromLocals: key }` takes it from the run's locals. */
  readonly headers?: Readonly<Record<string, string | FromLocals>> | undefined;
  /** The headers that hold a secret, beside those that are named like one. */
  readonly secretHeaders?: readonly string[] | undefined;
  /** The headers of a reply that a call gives. With any, each result is `{ body, headers }`. */
  readonly replyHeaders?: readonly string[] | undefined;
  /** By the names of their tools. */
  readonly operations: Readonly<Record<string, ApiOperation>>;
  /** The templates of the API's GET and HEAD operations that are not granted. No redirect is followed to one. */
  readonly withheldPaths?: readonly string[] | undefined;
  /** The targets of every `#/$defs/Name` in the operations. */
  readonly schemas?: Readonly<Record<string, JsonSchema>> | undefined;
  /** Default: every method but GET and HEAD needs approval. */
  readonly approval?: "always" | "never" | Predicate<JsonObject, S> | undefined;
  /** For one call, with its retries. Default: 30 seconds. */
  readonly timeoutMs?: number | undefined;
  /** Default: 10 MiB. */
  readonly maxReplyBytes?: number | undefined;
}

/** The operations of a REST API as tools. Their arguments are validated, and their replies are not. */
export function apiToolset<S = AnyState>(options: ApiToolsetOptions<S>): Toolset {
  const { name, operations, schemas = {} } = options;
  const endpoint = endpointOf(options);
  const parameters = Object.values(operations).map((operation) => operation.parameters);
  checkSchema({ anyOf: parameters, $defs: schemas }, `an operation of ${endpoint.label}`);
  const members = Object.entries(operations).map(([tool, operation]) =>
    operationTool(tool, operation, endpoint, options),
  );
  return { name, isNamespace: true, members, secrets: () => endpoint.credentials, tools: () => members };
}

function endpointOf<S>(options: ApiToolsetOptions<S>): Endpoint {
  const { name, timeoutMs = 30_000, maxReplyBytes = 10 * 2 ** 20, replyHeaders = [] } = options;
  const label = `the API "${name}"`;
  if (!(timeoutMs > 0 && timeoutMs <= LONGEST_TIMER_MS))
    throw new AdkError("config", `the timeoutMs of ${label} must be above 0 and at most ${LONGEST_TIMER_MS}`);
  if (!(maxReplyBytes > 0)) throw new AdkError("config", `the maxReplyBytes of ${label} must be above 0`);
  const [problem] = replyHeaders.flatMap((header) => replyHeaderProblem(header) ?? []);
  if (problem) throw new AdkError("config", `in the replyHeaders of ${label}, ${problem}`);
  const url = checkedUrl(options.baseUrl, label);
  const { headers, localHeaders } = checkedHeaders(options.headers ?? {}, label);
  const credentials = credentialsOf(url.href, headers, options.secretHeaders);
  const safe = Object.values(options.operations).filter(({ method }) => isSafeMethod(method));
  const openOperations = safe.filter((one) => !mayNeedApproval(options.approval, one));
  const guarded = safe.filter((one) => mayNeedApproval(options.approval, one));
  const closedPaths = [...(options.withheldPaths ?? []), ...guarded.map(({ path }) => path)];
  return {
    label,
    url,
    headers,
    localHeaders,
    replyHeaders,
    credentials,
    openOperations,
    closedPaths,
    timeoutMs,
    maxReplyBytes,
  };
}

function operationTool<S>(
  name: string,
  operation: ApiOperation,
  shared: Endpoint,
  { name: api, schemas = {}, approval }: ApiToolsetOptions<S>,
): Tool {
  const { method, path, baseUrl } = operation;
  if (!/^[A-Z]+$/.test(method) || !path.startsWith("/"))
    throw new AdkError("config", `${name} of ${shared.label} needs a method in upper case, and a path from /`);
  const endpoint = baseUrl === undefined ? shared : { ...shared, url: checkedUrl(baseUrl, shared.label) };
  // An API may have a thousand operations, of which a run needs the schemas of a few.
  let parameters: JsonSchema | undefined;
  let describedResponse: JsonSchema | undefined;
  const tool: Tool = {
    name,
    fallbackNames: fallbackNames(api, name),
    description: descriptionOf(operation),
    get parameters() {
      parameters ??= withDefinitions(operation.parameters, schemas);
      return parameters;
    },
    get describedResponse() {
      if (describedResponse) return describedResponse;
      const result = resultSchemaOf(operation, endpoint.replyHeaders);
      describedResponse = result && withDefinitions(result, schemas);
      return describedResponse;
    },
    timeoutMs: endpoint.timeoutMs,
    idempotent: isSafeMethod(method),
    onlyReads: isSafeMethod(method),
    secrets: () => endpoint.credentials,
    validateArguments(args) {
      const checked = checkArguments(tool.parameters, args);
      return checked.ok ? { ok: true, value: checked.args } : checked;
    },
    async execute(args, ctx) {
      const checked = checkArguments(tool.parameters, args);
      if (!checked.ok) throw unsendable(tool, checked.problem);
      const own = withLocalHeaders(endpoint, ctx.locals, name);
      const { callOperation } = await import("./call.js");
      return callOperation({ name, operation, endpoint: own, args: checked.exact, ctx });
    },
  };
  if (mayNeedApproval(approval, operation))
    tool.needsApproval = (args, ctx) => typeof approval !== "function" || approval(args, ctx as ApprovalContext<S>);
  return tool;
}
