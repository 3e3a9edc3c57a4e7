import type { Agent } from "./agent.js";
import type { Artifacts } from "./artifacts.js";
import type { Content, Part } from "./content.js";
import type { Event, Steering } from "./event.js";
import type { Json, JsonObject } from "./json.js";
import type { AnyState, ReadonlyState, State } from "./state.js";
import type { BaseStore, ImageStore, MemoryEntry, SessionKey } from "./store.js";
import type { SandboxOutline, Tool } from "./tool.js";

/**
 * What the caller of a run hands to its handlers, such as a token or a database client. It is never stored, traced or
 * shown to a model. An application adds its keys with `declare module "adk-gen" { interface Locals { … } }`.
 */
// biome-ignore lint/suspicious/noEmptyInterface: applications extend it.
export interface Locals {}

/** Gives every handler its `ctx.locals`, which are `{}` by default. Once `Locals` has a required key, no request may leave them out. */
export type GivenLocals =
  Partial<Locals> extends Locals ? { readonly locals?: Locals | undefined } : { readonly locals: Locals };

/** What every handler can see. Toolsets get no more than this. */
export interface ReadonlyContext<S = AnyState> extends SessionKey {
  readonly invocationId: string;
  readonly agentName: string;
  /** The message that began this invocation. */
  readonly userContent: Content;
  readonly state: ReadonlyState<S>;
  /** The scopes that the run holds; `undefined` holds all of them. */
  readonly scopes: readonly string[] | undefined;
  /** Those of the request that began or resumed this run. */
  readonly locals: Locals;
  /** Aborts when the run is cancelled or, in a tool, when its time is up. */
  readonly signal: AbortSignal;
}

/** What an approval predicate gets. */
export interface ApprovalContext<S = AnyState> extends ReadonlyContext<S> {
  /** The tool that is being called. For an MCP tool it is the server's own name, whatever name the model sees. */
  readonly toolName: string;
}

/** What a hook gets: it may also write state and artifacts. */
export interface CallbackContext<S = AnyState> extends ReadonlyContext<S> {
  readonly state: State<S>;
  readonly artifacts: Artifacts;
  /** Searches the text of this user's finished turns, in every session. */
  searchMemory(query: string): Promise<MemoryEntry[]>;
}

export interface ToolContext<S = AnyState> extends CallbackContext<S> {
  readonly functionCallId: string;
  /** Set these to steer the run once the turn's calls have finished. */
  readonly actions: Steering;
  /** Shows the model an image or a file beside the result. */
  attach(part: Part): void;
  /** For a tool that keeps something for the session, as a REPL does. Absent when no runner made the call. */
  readonly heldSession?: HeldSession | undefined;
  /** For a tool that calls other tools, as a sandbox does. Absent when no runner made the call. */
  readonly callTool?: ((call: InnerCall) => Promise<InnerOutcome>) | undefined;
  /** Present in a sandbox's call that a model made. */
  readonly codeCall?: CodeCall | undefined;
}

/** A session while a turn holds it. Every call of the turn is given the same object. */
export interface HeldSession {
  /** Differs between a session and a later one of the same id. */
  readonly incarnation: string;
  /** The live log, with the events that rewinds have taken back. */
  readonly events: readonly Event[];
  /** The same without those. */
  readonly standing: readonly Event[];
  /** Whether the runner has an agent of this name. */
  hasAgent(name: string): boolean;
  readonly images: ImageStore;
  readonly bases: BaseStore | undefined;
  /** Runs `work` once the turn has ended, however it ends, while the session is still held. Each key is one piece. */
  atEnd(key: object, work: () => Promise<void>): void;
  /** In a durable run, calls back once this call's result is stored. */
  afterResult(callId: string, callback: () => void): void;
}

/** A call that a tool makes. It gets an id of its own, and passes the same checks and hooks as a model's call. */
export interface InnerCall {
  readonly tool: Tool | Agent;
  /** The name that hooks and the log give it. Default: the tool's. */
  readonly name?: string | undefined;
  /** The id of a call that waited when its maker paused, and that this one takes up again. */
  readonly waited?: string | undefined;
  readonly args: JsonObject;
  /** Stops this call alone. */
  readonly signal: AbortSignal;
  /** Gives the artifacts as the tool is to see them. */
  readonly seeArtifacts?: ((stored: Artifacts) => Artifacts) | undefined;
  /** Holds when the tool sets no timeout of its own. */
  readonly defaultTimeoutMs?: number | undefined;
}

/** A call that waits for approval, or beneath which one does, goes on only if its maker pauses. */
export type InnerOutcome =
  { readonly kind: "value"; readonly value: Json } | { readonly kind: "waiting"; readonly id: string };

/** What a runner lets a sandbox do with the call that runs its code. */
export interface CodeCall {
  /** The name under which the session's image store keeps the code while it waits. */
  readonly slot: string;
  /** The sandboxes whose code waits for the agent that made this call. */
  readonly enclosing: readonly SandboxOutline[];
  /** Whether the call goes on from code that the slot holds. From here on it no longer counts as paused. */
  takeUp(): boolean;
  /** Whether another call of a sandbox of this name has paused its code. */
  hasPausedSibling(): boolean;
  /** Pauses the turn for these inner calls, whatever the tool returns. With none, it is called anew after its siblings. */
  pause(waiting: readonly string[]): void;
  /** Whether any inner call may have changed something. */
  mayHaveActed(): boolean;
  /** Tells a model which inner calls have been made, for when the code cannot. */
  account(): string;
}

export interface Session<S = AnyState> {
  readonly id: string;
  readonly appName: string;
  readonly userId: string;
  readonly state: ReadonlyState<S>;
  readonly events: readonly Event[];
}

/** An agent's last words, and the value of the call or map that it ended with, or else its latest validated `output`. */
export interface Answer<Output = Json> {
  readonly text: string;
  readonly output: Output | undefined;
}

/** What a custom agent gets. */
export interface InvocationContext<S = AnyState, AgentName extends string = string> extends CallbackContext<S> {
  readonly agent: Agent;
  readonly session: Session<S>;
  readonly runConfig: { readonly stream: boolean };
  /** The conversation as a model in this agent's place would see it. */
  conversationHistory(): Content[];
  /**
   * Runs another agent to its end. Its events join the run's. With a `message` it has a conversation of its own, which
   * opens with that, so one agent can run several times at once.
   */
  runAgent(name: AgentName, options?: { readonly message?: string | Content | undefined }): Promise<Answer>;
  /** No further agent or model call starts in this invocation. */
  endInvocation(): void;
  readonly ended: boolean;
}
