import type { Agent } from "../core/agent.js";
import { BEHAVIOUR } from "../core/agent.js";
import { type Content, content } from "../core/content.js";
import { AdkError, asAdkError } from "../core/error.js";
import type { EventDraft, Steering } from "../core/event.js";
import type { AgentHook, Hooks } from "../core/hooks.js";
import type { Position, Stand, Without } from "../core/position.js";
import type { SandboxOutline } from "../core/tool.js";
import { ArtifactView } from "../session/artifacts/artifact-view.js";
import { checkReply } from "../session/check-parts.js";
import { DEFAULT_RESULT_BYTES, History, type Viewpoint } from "../session/history/history.js";
import { createEvent } from "../session/new-event.js";
import type { ItemState } from "../session/state/item-state.js";
import { StateView } from "../session/state/state-view.js";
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
  /** Set beneath a handler or code, which no other process could go on with from here. */
  readonly cannotHandOver?: boolean;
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
  /** Where this agent's own work goes on, when the run resumes. */
  readonly resume: Position | undefined;
  /** Its number among the marks of a durable run. */
  readonly number: number;
  readonly #depth: number;
  /** Pieces of a reply share the id of its complete event, by which clients merge them. */
  #streamId: string | undefined;

  constructor(
    readonly invocation: Invocation,
    readonly agent: Agent,
    readonly surroundings: Surroundings,
    /** Where this agent stood, when the run resumes. */
    readonly stood: Position | undefined,
    parent?: AgentRun,
    key = "",
  ) {
    const resume = stood?.kind === "start" ? undefined : stood;
    this.resume = resume;
    this.parent = parent;
    this.#depth = parent ? parent.#depth + 1 : 0;
    if (this.#depth > MAX_AGENT_DEPTH)
      throw new AdkError("agent", `agents are nested more than ${MAX_AGENT_DEPTH} deep at "${agent.name}"`);
    if (stood && stood.agent !== agent.name) throw changedSincePause(stood.agent);
    this.agentName = agent.name;
    this.branch = surroundings.branch;
    this.isolationScope = surroundings.isolation?.scope;
    this.context = this.newContext();
    this.since = resume?.kind === "calls" ? resume.since : invocation.log.events.length;
    let earlier = parent;
    while (earlier && earlier.agent !== agent) earlier = earlier.parent;
    this.turns = resume && "turns" in resume ? resume.turns : (earlier?.turns ?? 0);
    const at = stood
      ? { isResumed: true }
      : ({ at: { kind: "start", agent: agent.name, hasHooksDone: false } } as const);
    this.number = invocation.durability?.begin({ under: [parent?.number ?? 0, key], ...at }) ?? 0;
  }

  /** Says where this agent stands from its next event on. Only a durable run keeps that. */
  stand(at: Without<Stand, "agent">): void {
    this.invocation.durability?.mark(this.number, { at: { ...at, agent: this.agentName } });
  }

  /** Says that its next event is the last of its own work. */
  standAtEnd(escalated = false, hooksDone: number | "all" = 0): void {
    this.stand({ kind: "end", escalated, hooksDone });
  }

  /** Whether to pause before any new work, so that another process can go on. */
  get isHandingOver(): boolean {
    return this.invocation.durability?.isHandingOver === true && !this.surroundings.cannotHandOver;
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
  async emit(draft: EventDraft): Promise<void> {
    const event = createEvent(this.invocation.id, this, draft, this.#streamId);
    this.#streamId = draft.partial ? event.id : undefined;
    if (!draft.partial) {
      flushWrites(this.context, event.actions);
      await this.invocation.commit(event);
      this.surroundings.answer.note(event);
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

  /** Runs another agent beneath this one. `key` is that of its position among this one's. */
  async runChild(
    agent: Agent,
    resume: Position | undefined,
    changes?: Partial<Surroundings>,
    key = agent.name,
  ): Promise<Settled> {
    const surroundings = changes ? { ...this.surroundings, ...changes } : this.surroundings;
    return new AgentRun(this.invocation, agent, surroundings, resume, this, key).start();
  }

  start(): Promise<Settled> {
    return this.spans ? this.spans.agent(this.agent, this.context, () => this.#runWithHooks()) : this.#runWithHooks();
  }

  async #runWithHooks(): Promise<Settled> {
    if (this.invocation.ended) return DONE;
    this.surroundings.cancellation.throwIfCancelled();
    const ended = this.resume?.kind === "end" ? this.resume : undefined;
    const { beforeAgent, afterAgent = [] } = this.hooks ?? {};
    try {
      if (beforeAgent && !this.#hasHooksDone && (await this.#repliesBefore(beforeAgent))) return DONE;
      const outcome: Settled = ended ? { kind: ended.escalated ? "escalated" : "done" } : await this.#runAndTransfer();
      const hooksDone = ended?.hooksDone ?? 0;
      if (outcome.kind === "paused" || hooksDone === "all") return outcome;
      const escalated = outcome.kind === "escalated";
      for (let index = hooksDone; index < afterAgent.length; index++) {
        this.standAtEnd(escalated, index);
        this.context.state.forgetReads();
        const reply = await this.guard("an after_agent hook", () => this.#replyOf(afterAgent[index] as AgentHook));
        this.standAtEnd(escalated, index + 1);
        if (reply) await this.emit({ content: reply, actions: { isAfterword: true } });
        // Another branch's event may store the mark, and what the hook wrote must not come later than that.
        else if (this.invocation.durability) await this.#flush();
      }
      this.standAtEnd(escalated, "all");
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

  get #hasHooksDone(): boolean {
    return this.stood?.kind === "start" ? this.stood.hasHooksDone : this.stood !== undefined;
  }

  /** Resolves to whether a hook has answered in the agent's place. */
  async #repliesBefore(hooks: readonly AgentHook[]): Promise<boolean> {
    const reply = await this.guard("a before_agent hook", () => firstValue(hooks, (hook) => this.#replyOf(hook)));
    this.stand(reply ? { kind: "end", escalated: false, hooksDone: "all" } : { kind: "start", hasHooksDone: true });
    await (reply ? this.emit({ content: reply }) : this.#flush());
    return reply !== undefined;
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
    this.stand({ kind: "transfer", turns: this.turns });
    const settled = await this.runChild(outcome.to, resumed, undefined, "");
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
