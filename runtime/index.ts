export { type CustomAgentOptions, customAgent } from "./agents/custom-agent.js";
export { modelAgent } from "./agents/model/model-agent.js";
export type { AgentLimits, ModelAgentOptions } from "./agents/model/model-setup.js";
export { type CallOptions, callAgent } from "./agents/workflows/call-agent.js";
export { type MapOptions, mapAgent } from "./agents/workflows/map-agent.js";
export { type SwitchOptions, switchAgent } from "./agents/workflows/switch-agent.js";
export {
  type LoopOptions,
  loopAgent,
  parallelAgent,
  sequenceAgent,
  type WorkflowOptions,
} from "./agents/workflows/workflow.js";
export { type AppOptions, createAgent, type OptionalAppOptions } from "./app/assembly.js";
export type { AppDeclaration } from "./app/declaration.js";
export type { ModelReplacements } from "./app/replaced-models.js";
export type { Agent, AgentOptions, RunLimits } from "./core/agent.js";
export type { Artifacts, ArtifactVersion } from "./core/artifacts.js";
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
  CodeCall,
  HeldSession,
  InnerCall,
  InnerOutcome,
  InvocationContext,
  Locals,
  ReadonlyContext,
  Session,
  ToolContext,
} from "./core/context.js";
export { AdkError, type AdkErrorOptions, type ErrorCode, type ErrorKind } from "./core/error.js";
export {
  type CallFailure,
  type Compaction,
  type CompactionStep,
  type Event,
  type EventActions,
  type InnerCallRecord,
  isFinalResponse,
  type MapItem,
  type PendingCall,
  type Steering,
} from "./core/event.js";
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
export type { JsonSchema, JsonType, StringFormat } from "./core/json-schema.js";
export type {
  AiSdkModel,
  FinishReason,
  Llm,
  LlmCallOptions,
  LlmRequest,
  LlmResponse,
  ModelPart,
  ModelSettings,
  Usage,
  WebSource,
} from "./core/llm.js";
export type { BackgroundOptions, RunKey, RunNote, RunQueue, RunStatus } from "./core/run.js";
export type { Schema, StandardResult, StandardSchema } from "./core/standard-schema.js";
export type { AnyState, ReadonlyState, State, StateKeyDeclaration, StateSchema } from "./core/state.js";
export type {
  ArtifactStore,
  BaseStore,
  ImageStore,
  Memory,
  MemoryEntry,
  OpenRun,
  OpenSession,
  RunStore,
  SessionKey,
  SessionSummary,
  Store,
  StoredImage,
  StoredSession,
  UserKey,
} from "./core/store.js";
export { openRunAfter } from "./core/store.js";
export type { Checked, Language, SandboxOutline, Tool, ToolDeclaration, ToolSource, Toolset } from "./core/tool.js";
export { type ModelCallRecord, type RunUsage, totalUsage } from "./core/usage.js";
export { aiSdkModel } from "./models/ai-sdk/model.js";
export type { AiSdkModelOptions } from "./models/ai-sdk/options.js";
export { type ProviderOptions, providerModel } from "./models/provider-model.js";
export type { ModelDeclaration, Price, Provider } from "./models/reference.js";
export { type Script, type ScriptedCall, type ScriptedReply, scriptedModel } from "./models/scripted.js";
export { Runner, type RunnerOptions, type RunRequest } from "./runner.js";
export type { ContinueOptions, FollowOptions, RunAddress, Runs } from "./runs/runs.js";
export {
  type ExecutionRequest,
  type Executor,
  type ExecutorGrants,
  type OneShotExecutor,
  oneShotExecutor,
  type ReplExecutor,
  replExecutor,
} from "./sandbox/executors.js";
export type {
  EngineName,
  Grants,
  LockedPackage,
  LockedRelease,
  LockedWheel,
  Mount,
  MountAccess,
  SandboxLimits,
  SandboxMode,
} from "./sandbox/grants/grants.js";
export type { RequestPolicy, SandboxPolicy } from "./sandbox/grants/narrowing.js";
export type { SavedFile } from "./sandbox/results/result.js";
export {
  type JavaScriptToolOptions,
  javascriptTool,
  type PythonToolOptions,
  pythonTool,
  type SandboxResult,
  type SandboxResult as PythonResult,
  type SandboxTool as PythonTool,
  type SandboxTool,
} from "./sandbox/tool.js";
export type { SessionAddress, Sessions } from "./session/sessions.js";
export { standingEvents } from "./session/standing-events.js";
export { InMemoryStore } from "./stores/in-memory.js";
export { postgresStore, sqliteStore } from "./stores/sql-stores.js";
export type { FromLocals } from "./tools/api/endpoint.js";
export type { ApiBody, ApiEncoding, ApiOperation, ApiPlacement } from "./tools/api/operation.js";
export { type ApiToolsetOptions, apiToolset } from "./tools/api/toolset.js";
export { exitLoop, loadArtifacts, searchMemory, webSearch } from "./tools/built-in.js";
export { type FunctionToolOptions, functionTool, type ToolsetOptions, toolset } from "./tools/function-tool.js";
export type { McpCommand, McpEndpoint, McpServer } from "./tools/mcp/server.js";
export { type McpToolsetOptions, mcpToolset } from "./tools/mcp/toolset.js";
export type { Approval } from "./turn/plan-turn.js";
export type { RunResult } from "./turn/run-turn.js";
