import { compact } from "../../runtime/values/json.js";
import { listed } from "../diagnostics/suggest.js";
import { unlessEmpty } from "../records.js";
import type * as Written from "../source/spec-types.js";
import type { ConfigField } from "./config-field.js";
import { type AddNote, asToolName, type Draft } from "./draft.js";
import { mayHoldSecret, namesSecret, textWithoutTokens } from "./secrets.js";

const CONNECTIONS = [
  "stdio_server_params",
  "stdio_connection_params",
  "sse_connection_params",
  "streamable_http_connection_params",
];
const OPTIONS = [
  "tool_filter",
  "tool_name_prefix",
  "tool_list_cache_ttl_seconds",
  "auth_scheme",
  "auth_credential",
  "credential_key",
  "use_mcp_resources",
  "include_output_schema",
];

/**
 * Matches a number, a switch, a lower-case word, a path, an address or a media type. Any other value of a variable may
 * be a secret, and is hidden.
 */
const PLAIN_VALUE =
  /^(\d{0,5}|[a-z]{1,12}|True|False|DEBUG|INFO|WARN(ING)?|ERROR|[.~]{0,2}\/[\w./-]*|https?:\/\/\S+|(application|text)\/[a-z-]+|[\d-]{10})$/;
const SECRET_FLAG = /^-[pktHu]$/;

export function importMcpServer(draft: Draft, args: ConfigField, agent: string): string {
  args.allowOnly([...CONNECTIONS, ...OPTIONS], "McpToolset");
  const [connection, second] = args.fields(OPTIONS);
  if (!connection || second)
    throw (second ?? args).refusal(`McpToolset needs exactly one of ${listed(CONNECTIONS, "and")}`);
  return draft.once(["mcp", args.value], () => {
    const name = draft.claimFree(asToolName(`${agent}_mcp`));
    const server = new ServerImport(draft, name);
    const address = connection.key.startsWith("stdio") ? server.program(connection) : server.address(connection);
    const tools = new Set(
      args
        .get("tool_filter")
        .items()
        .map((tool) => tool.text()),
    );
    server.leaveOut(args.fields([...CONNECTIONS, "tool_filter"]));
    draft.mcp.set(name, compact<Written.McpServer>({ ...address, tools: unlessEmpty([...tools]) }));
    return name;
  });
}

class ServerImport {
  readonly #addNote: AddNote;

  constructor(
    readonly draft: Draft,
    readonly name: string,
  ) {
    this.#addNote = draft.notesOn("mcp", name);
  }

  leaveOut(fields: readonly ConfigField[]): void {
    for (const field of fields) this.#addNote(field, `${field.key} is left out: an MCP server has no such option here`);
  }

  program(connection: ConfigField): Written.McpServer {
    const params = connection.key === "stdio_server_params" ? connection : connection.required("server_params");
    if (params !== connection) this.leaveOut(connection.fields(["server_params"]));
    this.leaveOut(params.fields(["command", "args", "env"]));
    const command = textWithoutTokens(params.required("command"), this.#addNote);
    this.#addNote(params.get("command"), "this program is not sandboxed, and now starts in the spec's folder");
    const args = params
      .get("args")
      .items()
      .map((arg, index, all) => {
        const flag = all[index - 1]?.text() ?? "";
        const followsFlag = SECRET_FLAG.test(flag) || (/^-[^=]*$/.test(flag) && namesSecret(flag));
        const isSecret = (followsFlag && !arg.text().startsWith("--")) || mayHoldSecret(arg.text());
        return this.#value(arg, `${this.name}_arg_${index + 1}`, isSecret);
      });
    return compact<Written.McpServer>({
      command,
      args: unlessEmpty(args),
      env: this.#variables(params.get("env"), ""),
    });
  }

  address(connection: ConfigField): Written.McpServer {
    if (connection.key.startsWith("sse"))
      this.#addNote(connection, "the SSE transport is not supported; set url to the server's Streamable HTTP address");
    this.leaveOut(connection.fields(["url", "headers"]));
    const url = connection.required("url");
    const isPlain = /^https?:\/\//.test(url.text()) && URL.canParse(url.text()) && !mayHoldSecret(url.text());
    return compact<Written.McpServer>({
      url: this.#value(url, `${this.name}_url`, !isPlain),
      headers: this.#variables(connection.get("headers"), `${this.name}_`),
    });
  }

  #variables(map: ConfigField, prefix: string): Record<string, Written.EnvValue> | undefined {
    const entries = map.fields().map((field) => {
      const isSecret = namesSecret(field.key) || !PLAIN_VALUE.test(field.text()) || mayHoldSecret(field.text());
      return [field.key, this.#value(field, prefix + field.key, isSecret)] as const;
    });
    return unlessEmpty(Object.fromEntries(entries));
  }

  #value(field: ConfigField, label: string, isSecret: boolean): Written.EnvValue {
    const named = /^\$\{([A-Za-z_]\w*)\}$/.exec(field.text())?.[1];
    if (named) {
      this.#addNote(field, `this value is now read from the variable ${named}`);
      return { from_env: named };
    }
    if (!isSecret) return field.text();
    const variable = this.draft.once(["variable", label, field.text()], () =>
      this.draft.variables.claim(asToolName(label).replaceAll("-", "_").toUpperCase()),
    );
    this.#addNote(field, `this value may be a secret, so it is not copied; set the variable ${variable} to all of it`);
    return { from_env: variable };
  }
}
