import type { Content, FunctionCall } from "./content.js";
import type { ApprovalContext, CallbackContext, InvocationContext, ReadonlyContext, ToolContext } from "./context.js";
import type { AdkError } from "./error.js";
import type { Steering } from "./event.js";
import type { Json } from "./json.js";
import type { LlmRequest, LlmResponse } from "./llm.js";
import type { AnyState } from "./state.js";

// The shapes of a user's handlers. They are function types, since method syntax would admit narrower arguments.

export type Awaitable<T> = T | Promise<T>;

// biome-ignore lint/suspicious/noConfusingVoidType: a function with no return statement is `void`, not `undefined`.
export type OrNothing<T> = T | undefined | void;

export type Handler<Args, Result, S = AnyState> = (args: Args, ctx: ToolContext<S>) => Awaitable<Result>;
export type Predicate<Args, S = AnyState> = (args: Args, ctx: ApprovalContext<S>) => Awaitable<boolean>;
export type Selector<Name extends string, S = AnyState> = (ctx: ReadonlyContext<S>) => Awaitable<readonly Name[]>;

export type AgentHook<S = AnyState> = (ctx: CallbackContext<S>) => Awaitable<OrNothing<Content>>;
export type BeforeModelHook<S = AnyState> = (
  request: LlmRequest,
  ctx: CallbackContext<S>,
) => Awaitable<OrNothing<LlmResponse>>;
export type AfterModelHook<S = AnyState> = (
  response: LlmResponse,
  ctx: CallbackContext<S>,
) => Awaitable<OrNothing<LlmResponse>>;
export type BeforeToolHook<S = AnyState> = (
  call: Readonly<FunctionCall>,
  ctx: ToolContext<S>,
) => Awaitable<OrNothing<Json>>;
export type AfterToolHook<S = AnyState> = (
  call: Readonly<FunctionCall>,
  result: Json,
  ctx: ToolContext<S>,
) => Awaitable<OrNothing<Json>>;
export type ToolErrorHook<S = AnyState> = (
  call: Readonly<FunctionCall>,
  error: AdkError,
  ctx: ToolContext<S>,
) => Awaitable<OrNothing<Json>>;

/** Each list runs in order. A `before` or error hook that returns a value ends its list; `after` hooks chain. */
export interface Hooks<S = AnyState> {
  readonly beforeAgent?: readonly AgentHook<S>[];
  readonly afterAgent?: readonly AgentHook<S>[];
  readonly beforeModel?: readonly BeforeModelHook<S>[];
  readonly afterModel?: readonly AfterModelHook<S>[];
  readonly beforeTool?: readonly BeforeToolHook<S>[];
  readonly afterTool?: readonly AfterToolHook<S>[];
  readonly onToolError?: readonly ToolErrorHook<S>[];
}

/** What a custom agent yields. */
export interface CustomAgentEvent<S = AnyState, AgentName extends string = string> {
  readonly content?: Content;
  readonly partial?: boolean;
  readonly actions?: Steering & { readonly transferToAgent?: AgentName; readonly stateDelta?: Partial<S> };
}

export type CustomAgentHandler<S = AnyState, AgentName extends string = string> = (
  ctx: InvocationContext<S, AgentName>,
) => AsyncIterable<CustomAgentEvent<S, AgentName>> | Iterable<CustomAgentEvent<S, AgentName>>;
