import { customAgent } from "../agents/custom-agent.js";
import { modelAgent } from "../agents/model/model-agent.js";
import type { Agent, AgentOptions } from "../core/agent.js";
import { AdkError } from "../core/error.js";
import type { Hooks } from "../core/hooks.js";
import type { JsonSchema } from "../core/json-schema.js";
import type { AiSdkModel, Llm } from "../core/llm.js";
import type { AnyState, StateSchema } from "../core/state.js";
import type { Tool, ToolSource, Toolset } from "../core/tool.js";
import { isAgent, isTool } from "../core/tool.js";
import { callerModules, filePath } from "../machine/caller-modules.js";
import { runningFile } from "../machine/package-file.js";
import { CAPABILITIES, DEFAULT_ENGINE } from "../sandbox/engines/capabilities.js";
import { javascriptTool, pythonTool } from "../sandbox/tool.js";
import { BUILT_IN_TOOLS } from "../tools/built-in.js";
import { functionTool, toolset } from "../tools/function-tool.js";
import { mcpToolset } from "../tools/mcp/toolset.js";
import { getOwn } from "../values/json.js";
import { withDefinitions } from "../values/schema/refs.js";
import type {
  AgentDeclaration,
  AppDeclaration,
  FunctionDeclaration,
  HookNames,
  McpDeclaration,
  ModelAgentDeclaration,
  SandboxDeclaration,
  ToolsetDeclaration,
} from "./declaration.js";
import { declaredApi } from "./declared-api.js";
import { mcpServer } from "./declared-mcp.js";
import { declaredModel } from "./declared-model.js";
import { declaredWorkflow } from "./declared-workflow.js";
import { projectOfModule } from "./project-dir.js";
import { checkReplacements, type ModelReplacements } from "./replaced-models.js";
import { checkMountOverrides, type HostOptions, sandboxGrants } from "./sandbox-grants.js";

export interface AppOptions<Handlers, ModelName extends string = string> extends HostOptions {
  readonly handlers: Handlers;
  /** The model of every agent: an `Llm`, an AI SDK model, `provider/name`, or a name from the spec's `models`. */
  readonly model?: Llm | AiSdkModel | string | undefined;
  /** Replaces models by their names in the spec, for the agents and the fallbacks that use those names. */
  readonly models?: ModelReplacements<ModelName> | undefined;
  /** What the spec's paths start from. Default: the nearest folder above the module with a `package.json`. */
  readonly projectDir?: string | undefined;
}

/** The options of a spec that names no handler. */
export type OptionalAppOptions<Handlers, ModelName extends string = string> = Partial<AppOptions<Handlers, ModelName>>;

/**
 * The body of every generated factory. The modules that release 0.1.0 generated also pass their own URL, which is not
 * used, since webpack replaces it with a path of the build machine.
 */
export function createAgent<Output, S>(
  declaration: AppDeclaration,
  options: Partial<AppOptions<object>>,
  _moduleUrl?: string,
): Agent<Output, S> {
  const module = callerModules(createAgent, 1)[0] ?? "";
  // The types and the declaration are generated together, from one spec.
  return new Assembly(declaration, options, module).agent(declaration.root) as Agent<Output, S>;
}

const SANDBOX_TOOLS = { python: pythonTool, javascript: javascriptTool };

/** A factory may be called for each test or request, and a schema can reach every type of its spec. */
const standalone = new WeakMap<JsonSchema, { types: AppDeclaration["types"]; whole: JsonSchema }>();

/** Builds the parts of a declaration from the public constructors, each once and only when something uses it. */
export class Assembly {
  readonly #app: AppDeclaration;
  readonly #options: Partial<AppOptions<object>>;
  /** The path or the URL of the generated module. */
  readonly #module: string;
  readonly #stateSchema: StateSchema;
  readonly #parts = new Map<string, ToolSource>();

  constructor(declaration: AppDeclaration, options: Partial<AppOptions<object>>, module: string) {
    this.#app = declaration;
    this.#options = options;
    this.#module = module;
    const keys = Object.entries(declaration.state ?? {});
    this.#stateSchema = Object.fromEntries(
      keys.map(([key, declared]) => [key, { ...declared, schema: this.#schema(declared.schema) }]),
    );
    checkMountOverrides(declaration, options);
    checkReplacements(declaration, options.models);
  }

  agent(name: string): Agent {
    const part = this.#part(name);
    if (!isAgent(part)) throw new AdkError("config", `"${name}" is not an agent`);
    return part;
  }

  tool(name: string, api?: string): Tool {
    const part =
      api === undefined ? this.#part(name) : (this.#part(api) as Toolset).members?.find((one) => one.name === name);
    if (!part || !isTool(part)) throw new AdkError("config", `"${name}" is not a function or a sandbox`);
    return part;
  }

  get stateSchema(): StateSchema {
    return this.#stateSchema;
  }

  #part(name: string): ToolSource {
    const part = this.#parts.get(name) ?? this.#build(name);
    this.#parts.set(name, part);
    return part;
  }

  #build(name: string): ToolSource {
    const { agents, functions, sandboxes, toolsets, mcp, apis } = this.#app;
    const agent = getOwn(agents, name);
    if (agent) return this.#agent(name, agent);
    const declared = getOwn(functions, name);
    if (declared) return this.#function(name, declared);
    const sandbox = getOwn(sandboxes, name);
    if (sandbox) return this.#sandbox(name, sandbox);
    const set = getOwn(toolsets, name);
    if (set) return this.#toolset(name, set);
    const server = getOwn(mcp, name);
    if (server) return this.#mcpToolset(name, server);
    const api = getOwn(apis, name);
    if (api) return declaredApi(name, api, this.#options, (handler) => this.#handler(handler));
    const builtIn = BUILT_IN_TOOLS.get(name);
    if (!builtIn) throw new AdkError("config", `the app "${this.#app.name}" declares no "${name}"`);
    return builtIn;
  }

  #function(name: string, { parameters, response, approval, ...rest }: FunctionDeclaration): Tool {
    return functionTool({
      ...rest,
      name,
      parameters: this.#schema(parameters),
      response: response && this.#schema(response),
      approval: this.#approval(approval),
      execute: this.#handler(name),
    });
  }

  #sandbox(name: string, declared: SandboxDeclaration): Tool {
    const grants = sandboxGrants(name, declared, this.#app, this.#projectDir(), this.#options);
    const functions = declared.functions?.map((host) => this.#part(host));
    const { language } = CAPABILITIES[declared.engine ?? DEFAULT_ENGINE];
    return SANDBOX_TOOLS[language]({ name, mode: declared.mode, ...grants, functions });
  }

  #toolset(name: string, { tools, select }: ToolsetDeclaration): Toolset {
    return toolset({
      name,
      tools: tools.map((tool) => (getOwn(this.#app.agents, tool) ? this.agent(tool) : this.tool(tool))),
      select: select === undefined ? undefined : this.#handler(select),
    });
  }

  #mcpToolset(name: string, declared: McpDeclaration): Toolset {
    const server = mcpServer(name, declared, () => this.#projectDir(), this.#options);
    return mcpToolset({ ...server, name, tools: declared.tools, approval: this.#approval(declared.approval) });
  }

  #approval(declared: FunctionDeclaration["approval"]): "always" | (() => boolean) | undefined {
    return typeof declared === "object" ? this.#handler(declared.when) : declared;
  }

  #agent(name: string, declared: AgentDeclaration): Agent {
    const common = {
      name,
      description: declared.description,
      hooks: declared.hooks && this.#hooks(declared.hooks),
      stateSchema: this.#stateSchema,
      limits: declared.limits,
    };
    switch (declared.kind) {
      case "model":
        return this.#modelAgent(common, declared);
      case "custom":
        return customAgent({
          ...common,
          agents: () => this.#agents(Object.keys(this.#app.agents)),
          run: this.#handler(name),
        });
      default:
        return declaredWorkflow(common, declared, this);
    }
  }

  #modelAgent(
    common: AgentOptions<AnyState>,
    { model, tools, transfer = [], output, ...rest }: ModelAgentDeclaration,
  ): Agent {
    return modelAgent({
      ...rest,
      ...common,
      model: this.#model(this.#options.model ?? model),
      tools: tools?.map((tool) => this.#part(tool)),
      transfer: () => this.#agents(transfer),
      output: output && this.#schema(output),
    });
  }

  #agents(names: readonly string[]): Agent[] {
    return names.map((name) => this.agent(name));
  }

  #model(model: Llm | AiSdkModel | string): Llm | AiSdkModel {
    return typeof model === "string" ? declaredModel(model, this.#app, this.#options, this.#options.models) : model;
  }

  #hooks(names: HookNames): Hooks {
    return Object.fromEntries(
      Object.entries(names).map(([hook, handlers]) => [hook, handlers.map((name) => this.#handler(name))]),
    );
  }

  /** The generated handlers type vouches for the signature. */
  #handler(name: string): (...args: unknown[]) => never {
    const { handlers = {} } = this.#options;
    const handler: unknown = Reflect.get(handlers, name);
    const isFromObjectPrototype = handler === Reflect.get({}, name);
    if (typeof handler !== "function" || isFromObjectPrototype) {
      throw new AdkError("config", `the handlers of "${this.#app.name}" have no function "${name}"`);
    }
    return handler.bind(handlers);
  }

  #schema(schema: JsonSchema): JsonSchema {
    const { types } = this.#app;
    const known = standalone.get(schema);
    if (known && known.types === types) return known.whole;
    const whole = withDefinitions(schema, types ?? {});
    standalone.set(schema, { types, whole });
    return whole;
  }

  #projectDir(): string {
    // A module that is no file was evaluated by a bundle, which then holds this code too.
    const file = filePath(this.#module) ?? runningFile;
    return this.#options.projectDir ?? projectOfModule(file, this.#app);
  }
}
