import type { Agent } from "../core/agent.js";
import { BEHAVIOUR } from "../core/agent.js";
import { type Content, content } from "../core/content.js";
import { AdkError, asAdkError } from "../core/error.js";
import type { EventDraft, Steering } from "../core/event.js";
import type { AgentHook, Hooks } from "../core/hooks.js";
import type { Position } from "../core/position.js";
import type { SandboxOutline } from "../core/tool.js";
import { ArtifactView } from "../session/artifact-view.js";
import { checkReply } from "../session/check-parts.js";
import { DEFAULT_RESULT_BYTES, History, type Viewpoint } from "../session/history.js";
import type { ItemState } from "../session/item-state.js";
import { createEvent } from "../session/new-event.js";
import { StateView } from "../session/state-view.js";
import type { Spans } from "../tracing/spans.js";
import { asText } from "../values/as-text.js";
import type { Cancellation } from "./cancellation.js";
import type { Invocation } from "./invocation.js";
import type { LastAnswer } from "./last-answer.js";
import { DONE, type Outcome, type Settled } from "./outcome.js";
import { changedSincePause } from "./resume.js";
import { firstValue } from "./run-hooks.js";
import { flushWrites, hasWrites, type WritingContext } from "./writing-context.js";

const MAX_AGENT_DEPTH = 500;
const MEMORY_RESULTS = 10;

/** What an agent inherits from those above it. */
export interface Surroundings {
  readonly cancellation: Cancellation;
  readonly branch: string | undefined;
  /** Set in a conversation of its own, such as an agent tool's or an item's: its scope, and the message that opens it. */
  readonly isolation: { readonly scope: string; readonly request: Content } | undefined;
  /** Set beneath a map. */
  readonly itemState?: ItemState;
  readonly inLoop: boolean;
  /** The sandboxes whose code waits for this agent. */
  readonly enclosing: readonly SandboxOutline[];
  /** Collects the last answer for whoever started this part of the run. */
  readonly answer: LastAnswer;
}

/** What one kind of agent does between its hooks. It publishes events through `run.emit`. */
export type Behaviour = (run: AgentRun) => Promise<Outcome>;

/** One run of one agent. Every kind of agent goes through here for its hooks, events and transfers. */
export class AgentRun implements Viewpoint {
  readonly agentName: string;
  readonly branch: string | undefined;
  readonly isolationScope: string | undefined;
  /** The agent's own context, which its hooks get. */
  readonly context: WritingContext;
  /** The length of the log when this run began. */
  readonly since: number;
  /** Model calls so far. A transfer back to an agent goes on with its count, so that a cycle meets the cap. */
  turns: number;
  readonly parent: AgentRun | undefined;
  readonly #depth: number;
  /** Pieces of a reply share the id of its complete event, by which clients merge them. */
  #streamId: string | undefined;

  constructor(
    readonly invocation: Invocation,
    readonly agent: Agent,
    readonly surroundings: Surroundings,
    /** Where this agent paused, when the run resumes. */
    readonly resume: Position | undefined,
    parent?: AgentRun,
  ) {
    this.parent = parent;
    this.#depth = parent ? parent.#depth + 1 : 0;
    if (this.#depth > MAX_AGENT_DEPTH)
      throw new AdkError("agent", `agents are nested more than ${MAX_AGENT_DEPTH} deep at "${agent.name}"`);
    if (resume && resume.agent !== agent.name) throw changedSincePause(resume.agent);
    this.agentName = agent.name;
    this.branch = surroundings.branch;
    this.isolationScope = surroundings.isolation?.scope;
    this.context = this.newContext();
    this.since = resume?.kind === "calls" ? resume.since : invocation.log.events.length;
    let earlier = parent;
    while (earlier && earlier.agent !== agent) earlier = earlier.parent;
    this.turns = resume && "turns" in resume ? resume.turns : (earlier?.turns ?? 0);
  }

  newContext(): WritingContext {
    const { id, key, userContent, scopes, locals, state, store } = this.invocation;
    return {
      invocationId: id,
      agentName: this.agentName,
      appName: key.appName,
      userId: key.userId,
      sessionId: key.sessionId,
      userContent: this.surroundings.isolation?.request ?? userContent,
      scopes,
      locals,
      signal: this.surroundings.cancellation.signal,
      state: new StateView(state, this.surroundings.itemState),
      artifacts: new ArtifactView(store.artifacts, key),
      searchMemory: (query) => store.memory.search(key, query, MEMORY_RESULTS),
    };
  }

  get spans(): Spans | undefined {
    return this.invocation.spans;
  }

  get hooks(): Hooks | undefined {
    return this.agent.hooks;
  }

  secrets(): readonly string[] {
    return this.invocation.secrets();
  }

  /** With `ownOnly`, just the message that began the invocation and this run's own calls. */
  history(ownOnly: boolean, resultBytes: number = DEFAULT_RESULT_BYTES): History {
    const { log } = this.invocation;
    const { isolation } = this.surroundings;
    if (!ownOnly && !isolation) return log.historyOf(this, resultBytes);
    const since = ownOnly ? this.since : 0;
    return new History(log.places, this, resultBytes, { since, opening: this.context.userContent, ownOnly });
  }

  /** Commits an event, with what the agent's context has written since its last, and hands it to the caller. */
  async emit(draft: EventDraft, isAfterword = false): Promise<void> {
    const event = createEvent(this.invocation.id, this, draft, this.#streamId);
    this.#streamId = draft.partial ? event.id : undefined;
    if (!draft.partial) {
      flushWrites(this.context, event.actions);
      await this.invocation.commit(event);
      this.surroundings.answer.note(event, isAfterword);
    }
    const taken = this.invocation.sink(event);
    if (taken) await taken;
  }

  /** Awaits a user's code, which a cancellation does not wait for. */
  async guard<T>(what: string, work: () => T | Promise<T>): Promise<T> {
    try {
      return await this.surroundings.cancellation.race(work());
    } catch (error) {
      throw asAdkError("agent", `${what} of "${this.agentName}" failed`, error);
    }
  }

  /** The outcome that a finished turn's steering asks for, if any. */
  follow({ transferToAgent, escalate, skipSummarization }: Steering): Outcome | undefined {
    if (escalate) return this.surroundings.inLoop ? { kind: "escalated" } : DONE;
    if (transferToAgent !== undefined) return { kind: "transfer", to: this.subAgent(transferToAgent) };
    return skipSummarization ? DONE : undefined;
  }

  subAgent(name: string): Agent {
    const found = this.agent.subAgents.find((agent) => agent.name === name);
    if (!found) throw new AdkError("agent", `"${this.agentName}" has no agent named ${JSON.stringify(name)} to run`);
    return found;
  }

  /** Runs another agent beneath this one. */
  async runChild(agent: Agent, resume: Position | undefined, changes?: Partial<Surroundings>): Promise<Settled> {
    const surroundings = changes ? { ...this.surroundings, ...changes } : this.surroundings;
    return new AgentRun(this.invocation, agent, surroundings, resume, this).start();
  }

  start(): Promise<Settled> {
    return this.spans ? this.spans.agent(this.agent, this.context, () => this.#runWithHooks()) : this.#runWithHooks();
  }

  async #runWithHooks(): Promise<Settled> {
    if (this.invocation.ended) return DONE;
    this.surroundings.cancellation.throwIfCancelled();
    const { beforeAgent, afterAgent = [] } = this.hooks ?? {};
    try {
      if (beforeAgent && !this.resume) {
        const reply = await this.guard("a before_agent hook", () =>
          firstValue(beforeAgent, (hook) => this.#replyOf(hook)),
        );
        if (reply) {
          await this.emit({ content: reply });
          return DONE;
        }
        await this.#flush();
      }
      const outcome = await this.#runAndTransfer();
      if (outcome.kind === "paused") return outcome;
      for (const hook of afterAgent) {
        this.context.state.forgetReads();
        const reply = await this.guard("an after_agent hook", () => this.#replyOf(hook));
        if (reply) await this.emit({ content: reply }, true);
      }
      const unsaid = this.parent ? undefined : this.surroundings.answer.unsaid;
      // A turn that ends on a call or a map would otherwise have no answer for a client that shows only words.
      if (unsaid !== undefined)
        await this.emit({ content: content("model", asText(unsaid)), output: unsaid, actions: { givesValue: true } });
      return outcome;
    } finally {
      this.context.state.close();
      await this.#flush();
    }
  }

  async #replyOf(hook: AgentHook): Promise<Content | undefined> {
    const reply = await hook(this.context);
    if (!reply) return undefined;
    if (Array.isArray(reply.parts)) return checkReply(reply);
    throw new TypeError('it must return nothing, or { role: "model", parts: [{ text: "Hello" }] }');
  }

  async #runAndTransfer(): Promise<Settled> {
    const resumed = this.resume?.kind === "transfer" ? this.resume.transfer : undefined;
    const outcome: Outcome = resumed
      ? { kind: "transfer", to: this.subAgent(resumed.agent) }
      : await (this.agent[BEHAVIOUR] as Behaviour)(this);
    if (outcome.kind !== "transfer") return outcome;
    const settled = await this.runChild(outcome.to, resumed);
    if (settled.kind !== "paused") return settled;
    return {
      ...settled,
      position: { kind: "transfer", agent: this.agentName, turns: this.turns, transfer: settled.position },
    };
  }

  async #flush(): Promise<void> {
    if (hasWrites(this.context)) await this.emit({});
  }
}
