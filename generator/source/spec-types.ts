// Derived from spec/schema.json. Do not edit; run `npm run generate`.

export type Size = string | number;
export type EnvValue =
  | string
  | number
  | boolean
  | {
      from_env: string;
      default?: string | number | boolean;
    };
export type Duration = string | number;
export type Type =
  | string
  | {
      type?: string;
      enum?: (string | number | boolean)[];
      fields?: Fields;
      description?: string;
      default?: unknown;
      minimum?: number;
      maximum?: number;
      min_length?: number;
      max_length?: number;
      pattern?: string;
      client?: boolean;
    };
export type Approval =
  | string
  | {
      when: string;
    };
export type HeaderValue =
  | string
  | number
  | boolean
  | {
      from_env?: string;
      default?: string | number | boolean;
      from_locals?: string;
    };
export type Instruction =
  | string
  | {
      file: string;
    };
export type Attachment =
  | string
  | {
      file: string;
      name?: string;
    };
export type TextExpectation =
  | string
  | {
      equals?: string;
      contains?: string | string[];
      matches?: string;
    };
export type ArtifactExpectation =
  | string
  | {
      name: string;
      text?: TextExpectation;
    };

export interface Spec {
  version: 1;
  imports?: string[];
  root?: string;
  defaults?: {
    model?: string;
    settings?: Settings;
    limits?: AgentLimits;
  };
  models?: {
    [k: string]: Model;
  };
  types?: {
    [k: string]: Type;
  };
  state?: Fields;
  functions?: {
    [k: string]: FunctionSpec;
  };
  toolsets?: {
    [k: string]: Toolset;
  };
  mcp?: {
    [k: string]: McpServer;
  };
  apis?: {
    [k: string]: Api;
  };
  sandboxes?: {
    [k: string]: Sandbox;
  };
  agents?: {
    [k: string]: Agent;
  };
  tests?: Test[];
}
export interface Settings {
  temperature?: number;
  top_p?: number;
  max_output_tokens?: number;
  stop?: string | string[];
  seed?: number;
  reasoning_effort?: "none" | "minimal" | "low" | "medium" | "high" | "xhigh" | "max";
  provider_options?: {
    [k: string]: unknown;
  };
}
export interface AgentLimits {
  turns?: number;
  history?: number;
  result?: Size;
  tokens?: number;
}
export interface Model {
  provider: "openai" | "gemini" | "anthropic" | "ollama";
  name: EnvValue;
  base_url?: EnvValue;
  api_key_env?: string;
  headers?: {
    [k: string]: EnvValue;
  };
  api?: "responses" | "chat";
  token_field?: "max_tokens" | "max_completion_tokens";
  context_tokens?: number;
  timeout?: Duration;
  fallback?: string[];
  retries?: number;
  price?: Price;
}
export interface Price {
  input: number;
  cached_input?: number;
  output: number;
}
export interface Fields {
  [k: string]: Type;
}
export interface FunctionSpec {
  description?: string;
  params?: Fields;
  returns?: Type;
  timeout?: Duration;
  idempotent?: boolean;
  long_running?: boolean;
  scopes?: string[];
  approval?: Approval;
}
export interface Toolset {
  tools: string[];
  select?: string;
}
export interface McpServer {
  command?: string;
  args?: EnvValue[];
  env?: {
    [k: string]: EnvValue;
  };
  url?: EnvValue;
  headers?: {
    [k: string]: EnvValue;
  };
  tools?: string[];
  approval?: Approval;
}
export interface Api {
  openapi: string;
  base_url?: EnvValue;
  headers?: {
    [k: string]: HeaderValue;
  };
  reply_headers?: string[];
  operations: string[];
  approval?: Approval;
  timeout?: Duration;
  max_reply?: Size;
}
export interface Sandbox {
  engine?: "pyodide" | "native" | "quickjs";
  mode?: "one-shot" | "repl";
  mounts?: {
    [k: string]: Mount;
  };
  artifacts?: "read-only" | "read-write";
  env?: {
    [k: string]: EnvValue;
  };
  clock?: boolean;
  functions?: string[];
  packages?: string[];
  limits?: SandboxLimits;
}
export interface Mount {
  from: string;
  access?: "read-only" | "read-write";
  shared?: boolean;
}
export interface SandboxLimits {
  timeout?: Duration;
  memory?: Size;
  output?: Size;
  deadline?: Duration;
  function_timeout?: Duration;
  sessions?: number;
  disk?: Size;
}
export interface Agent {
  description?: string;
  instruction?: Instruction;
  model?: string;
  settings?: Settings;
  tools?: string[];
  transfer?: string[];
  output?: Type;
  save_as?: string;
  history?: "all" | "none";
  limits?: AgentLimits;
  sequence?: string[];
  parallel?: string[];
  loop?: Loop;
  call?: string;
  args?: {
    [k: string]: string;
  };
  map?: Map;
  switch?: Switch;
  custom?: true;
  hooks?: Hooks;
}
export interface Loop {
  agents: string[];
  max_rounds?: number;
  until?: string;
}
export interface Map {
  over: string;
  as: string;
  agent: string;
  concurrency?: number;
}
export interface Switch {
  by: string;
  cases: {
    [k: string]: string;
  };
  default?: string;
}
export interface Hooks {
  before_agent?: string[];
  after_agent?: string[];
  before_model?: string[];
  after_model?: string[];
  before_tool?: string[];
  after_tool?: string[];
  on_tool_error?: string[];
}
export interface Test {
  name: string;
  state?: {
    [k: string]: unknown;
  };
  locals?: {
    [k: string]: unknown;
  };
  script?: Script;
  turns: TestTurn[];
}
export interface Script {
  [k: string]: Reply[];
}
export interface Reply {
  text?: string;
  call?: string;
  args?: {
    [k: string]: unknown;
  };
  calls?: Call[];
  echo?: true | "stdout";
}
export interface Call {
  call: string;
  args?: {
    [k: string]: unknown;
  };
}
export interface TestTurn {
  user?: string;
  attach?: Attachment[];
  approve?: boolean;
  expect?: Expectation;
}
export interface Expectation {
  text?: TextExpectation;
  output?: unknown;
  calls?: ExpectedCall[];
  max_failed_calls?: number;
  not_called?: string[];
  state?: {
    [k: string]: unknown;
  };
  artifacts?: ArtifactExpectation[];
  paused?: boolean;
}
export interface ExpectedCall {
  call: string;
  args?: {
    [k: string]: unknown;
  };
  outcome?: "succeeded" | "failed";
}
