import {
  isInputRequiredResult,
  ProtocolError,
  ProtocolErrorCode,
  Server,
  type Tool,
} from "@modelcontextprotocol/server";
import type { JsonSchema } from "../../../core/json-schema.js";
import { ownVersion } from "../../../machine/package-file.js";
import type { Runner } from "../../../runner.js";
import { validate } from "../../../values/schema/validate.js";
import { outputSchemaOf } from "./output-schema.js";
import type { Serving } from "./serving.js";
import { type Arguments, ToolCall } from "./tool-call.js";

const PARAMETERS: JsonSchema = {
  type: "object",
  properties: {
    message: {
      type: "string",
      description: "What to tell the agent. It sees nothing else of your work.",
    },
    session_id: {
      type: "string",
      minLength: 1,
      description:
        "The conversation to go on with, as an earlier result named it. Leave it out to start a new one, " +
        "or start one under a unique id of your own.",
    },
  },
  required: ["message"],
  additionalProperties: false,
};

/** An MCP server whose one tool runs the app. It serves one connection on stdio, or one request over HTTP. */
export function appServer(serving: Serving): Server {
  const { runner } = serving;
  const server = new Server({ name: runner.appName, version: ownVersion() }, { capabilities: { tools: {} } });
  server.setRequestHandler("tools/list", () => ({ tools: [toolOf(runner)] }));
  server.setRequestHandler("tools/call", async ({ params }, context) => {
    const { name, outputSchema } = toolOf(runner);
    if (params.name !== name) throw invalid(`there is no tool ${JSON.stringify(params.name)}: the only one is ${name}`);
    const checked = validate(PARAMETERS, params.arguments ?? {});
    if (!checked.ok) throw invalid(`the arguments of ${name} are not valid: ${checked.problem}`);
    const result = await new ToolCall(serving, context, checked.value as Arguments).answer();
    // Before 2026-07-28 only an object can be structured content, so the SDK puts any other value under `result`.
    return isInputRequiredResult(result) ? result : server.projectCallToolResult(result, outputSchema);
  });
  return server;
}

function toolOf({ appName, agent }: Runner): Tool {
  const outputSchema = outputSchemaOf(agent);
  return {
    name: appName.replace(/[^\w.-]/g, "_"),
    description: agent.description || `Sends a message to the agent ${appName}, and gives its answer.`,
    inputSchema: PARAMETERS,
    ...(outputSchema && { outputSchema }),
  } as Tool;
}

function invalid(message: string): ProtocolError {
  return new ProtocolError(ProtocolErrorCode.InvalidParams, message);
}
