export { type CustomAgentOptions, customAgent } from "./agents/custom-agent.js";
export { type AgentLimits, type ModelAgentOptions, modelAgent } from "./agents/model-agent.js";
export { type LoopOptions, loopAgent, parallelAgent, sequenceAgent, type WorkflowOptions } from "./agents/workflow.js";
export { type AppOptions, createAgent, type OptionalAppOptions } from "./app/assembly.js";
export type { AppDeclaration } from "./app/declaration.js";
export type { Agent, AgentOptions } from "./core/agent.js";
export type { Artifacts } from "./core/artifacts.js";
export {
  bytesOf,
  type Content,
  content,
  type FunctionCall,
  type FunctionResponse,
  fileData,
  fileUriOf,
  functionCallsOf,
  functionResponsesOf,
  inlineData,
  isMedia,
  mimeTypeOf,
  type Part,
  type Replay,
  type Role,
  textOf,
  textPart,
} from "./core/content.js";
export type {
  Answer,
  ApprovalContext,
  CallbackContext,
  InvocationContext,
  ReadonlyContext,
  Session,
  ToolContext,
} from "./core/context.js";
export { AdkError, type ErrorKind } from "./core/error.js";
export { type Event, type EventActions, isFinalResponse, type PendingCall, type Steering } from "./core/event.js";
export type {
  AfterModelHook,
  AfterToolHook,
  AgentHook,
  Awaitable,
  BeforeModelHook,
  BeforeToolHook,
  CustomAgentEvent,
  CustomAgentHandler,
  Handler,
  Hooks,
  OrNothing,
  Predicate,
  Selector,
  ToolErrorHook,
} from "./core/hooks.js";
export type { Json, JsonObject } from "./core/json.js";
export type {
  FinishReason,
  Llm,
  LlmCallOptions,
  LlmRequest,
  LlmResponse,
  ModelPart,
  ModelSettings,
  Usage,
} from "./core/llm.js";
export type { RunResult } from "./core/run-turn.js";
export type { AnyState, ReadonlyState, State, StateKeyDeclaration, StateSchema } from "./core/state.js";
export type {
  ArtifactStore,
  BaseStore,
  Memory,
  MemoryEntry,
  OpenSession,
  SessionKey,
  SessionSummary,
  Store,
  StoredImage,
  StoredSession,
  UserKey,
} from "./core/store.js";
export type { Tool, ToolDeclaration, ToolSource, Toolset } from "./core/tool.js";
export type { Approval } from "./core/turn.js";
export { type ProviderOptions, providerModel } from "./models/provider-model.js";
export type { ModelDeclaration, Provider } from "./models/reference.js";
export { type Script, type ScriptedCall, type ScriptedReply, scriptedModel } from "./models/scripted.js";
export {
  type ExecutionRequest,
  type Executor,
  type OneShotExecutor,
  oneShotExecutor,
  type ReplExecutor,
  replExecutor,
} from "./python/executors.js";
export type { Grants, LockedWheel, Mount, MountAccess, SandboxLimits, SandboxMode } from "./python/grants.js";
export type { RequestPolicy, SandboxPolicy } from "./python/narrowing.js";
export { type PythonResult, type PythonTool, type PythonToolOptions, pythonTool } from "./python/tool.js";
export { Runner, type RunnerOptions, type RunRequest } from "./runner.js";
export type { JsonSchema, JsonType } from "./schema/json-schema.js";
export type { SessionAddress, Sessions } from "./sessions.js";
export { postgresStore, sqliteStore } from "./stores/durable.js";
export { InMemoryStore } from "./stores/in-memory.js";
export { exitLoop, loadArtifacts, searchMemory } from "./tools/built-in.js";
export { type FunctionToolOptions, functionTool, type ToolsetOptions, toolset } from "./tools/function-tool.js";
export type { McpCommand, McpEndpoint, McpServer } from "./tools/mcp/server.js";
export { type McpToolsetOptions, mcpToolset } from "./tools/mcp/toolset.js";
