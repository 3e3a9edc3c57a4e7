import * as library from "adk-gen";
import * as server from "adk-gen/server";
import * as temporal from "adk-gen/temporal";
import { Node, Project } from "ts-morph";
import { expect, test } from "vitest";
import { packageFile } from "../runtime/machine/package-file.js";

// A name that leaves these lists breaks users, and one that joins them is a promise.

const words = (text) => text.trim().split(/\s+/).sort();

const ENTRIES = [
  {
    name: "adk-gen",
    module: library,
    declarations: "dist/types/runtime/index.d.ts",
    values: words(`
      Runner AdkError createAgent
      modelAgent sequenceAgent parallelAgent loopAgent customAgent callAgent mapAgent switchAgent
      functionTool toolset mcpToolset apiToolset exitLoop loadArtifacts searchMemory webSearch
      pythonTool javascriptTool oneShotExecutor openRunAfter replExecutor
      providerModel aiSdkModel scriptedModel totalUsage
      InMemoryStore sqliteStore standingEvents postgresStore
      content textPart inlineData fileData
      textOf functionCallsOf functionResponsesOf isMedia mimeTypeOf fileUriOf bytesOf isFinalResponse`),
    types: words(`
      FromLocals Checked Schema StandardResult StandardSchema
      AfterModelHook AfterToolHook Agent AgentHook AgentLimits AgentOptions Answer AnyState AppDeclaration
      AppOptions Approval ApprovalContext ArtifactStore ArtifactVersion Artifacts EngineName ExecutorGrants SavedFile Locals LockedPackage LockedRelease Awaitable BaseStore BeforeModelHook BeforeToolHook
      CallbackContext Content CustomAgentEvent CustomAgentHandler CustomAgentOptions ErrorKind Event EventActions
      ExecutionRequest Executor FinishReason FunctionCall FunctionResponse FunctionToolOptions Grants Handler Hooks
      InvocationContext Json JsonObject JsonSchema JsonType Llm LlmCallOptions LlmRequest LlmResponse LockedWheel
      LoopOptions McpCommand McpEndpoint McpServer McpToolsetOptions Memory MemoryEntry ModelAgentOptions
      ModelDeclaration ModelPart ModelSettings Mount MountAccess OneShotExecutor OpenSession OpenRun RunStore RunKey RunNote RunQueue RunStatus Runs RunAddress BackgroundOptions ContinueOptions FollowOptions OptionalAppOptions
      OrNothing Part PendingCall Predicate Provider ProviderOptions PythonResult PythonTool PythonToolOptions
      ReadonlyContext ReadonlyState ReplExecutor Replay RequestPolicy Role RunRequest RunResult RunnerOptions
      SandboxLimits SandboxMode SandboxPolicy Script ScriptedCall ScriptedReply Selector Session SessionAddress
      SessionKey SessionSummary Sessions State StateKeyDeclaration StateSchema Steering Store StoredImage
      StoredSession Tool ToolContext ToolDeclaration ToolErrorHook ToolSource Toolset ToolsetOptions Usage UserKey
      ModelCallRecord RunUsage AiSdkModel AiSdkModelOptions ModelReplacements
      WorkflowOptions CallOptions MapOptions MapItem SwitchOptions RunLimits Price StringFormat WebSource
      AdkErrorOptions CallFailure Compaction CompactionStep ErrorCode HeldSession ImageStore InnerCall SandboxOutline
      CodeCall InnerCallRecord InnerOutcome ApiBody ApiEncoding ApiOperation ApiPlacement ApiToolsetOptions JavaScriptToolOptions Language SandboxResult SandboxTool`),
  },
  {
    name: "adk-gen/server",
    module: server,
    declarations: "dist/types/runtime/server/index.d.ts",
    values: words("createHandler listen nodeHandler"),
    types: words(
      "Authenticate Caller ErrorListener FetchHandler HandlerOptions ListenOptions Listener LocalsFor NodeHandler ServerLimits",
    ),
  },
  {
    name: "adk-gen/temporal",
    module: temporal,
    declarations: "dist/types/runtime/temporal/index.d.ts",
    values: words("temporalQueue startWorker agentActivities compileWorkflow"),
    types: words(
      "ActivityOptions AgentActivities AgentAnswer AgentRequest TemporalOptions TemporalQueue TemporalWorker WorkerOptions",
    ),
  },
];

/** What no user needs to name: the insides of a declaration and of a pause, and the parts of exported option types. */
const UNNAMED = words(`
  AgentDeclaration ModelAgentDeclaration FunctionDeclaration ToolsetDeclaration McpDeclaration SandboxDeclaration
  ApiDeclaration NamedModelDeclaration WorkflowDeclaration CallDeclaration MapDeclaration SwitchDeclaration
  AnyResult GivenLocals EnvValue HookNames Table Position Mark Stand Without Rewindable HostOptions TurnRequest Credentials GuardOptions
  EndUser ServerOptions SourceOfLocals`);

const project = new Project({ skipLoadingLibFiles: true, compilerOptions: { types: [] } });
const exportsOf = ({ declarations }) =>
  project.addSourceFileAtPath(packageFile(declarations)).getExportedDeclarations();

test.each(ENTRIES)("$name exports these values and types, and no others", (entry) => {
  expect(Object.keys(entry.module).sort()).toEqual(entry.values);
  expect([...exportsOf(entry).keys()].filter((name) => !(name in entry.module)).sort()).toEqual(entry.types);
});

test("every type that the public API mentions is exported, so that no internal one leaks", () => {
  const exported = new Set(ENTRIES.flatMap((entry) => [...exportsOf(entry).values()].flat()));
  const reached = new Set(exported);
  for (const declaration of reached) {
    for (const mentioned of typesMentionedIn(declaration)) reached.add(mentioned);
  }
  const hidden = [...reached].filter((declaration) => !exported.has(declaration));
  expect(hidden.map((declaration) => declaration.getName()).sort()).toEqual(UNNAMED);
});

function typesMentionedIn(declaration) {
  return declaration
    .getDescendants()
    .filter(Node.isIdentifier)
    .flatMap((name) => {
      const symbol = name.getSymbol();
      return (symbol?.getAliasedSymbol() ?? symbol)?.getDeclarations() ?? [];
    })
    .filter(
      (node) => Node.isInterfaceDeclaration(node) || Node.isTypeAliasDeclaration(node) || Node.isClassDeclaration(node),
    )
    .filter((node) => !node.getSourceFile().isInNodeModules());
}
