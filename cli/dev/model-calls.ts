import type { Content, Part } from "../../runtime/core/content.js";
import { type SessionKey, sessionKeyText } from "../../runtime/core/store.js";
import type { ModelCallNotice, ModelCallProgress, SessionNotice } from "../../runtime/machine/channels.js";
import { modelCalled, sessionDeleted } from "../../runtime/machine/channels.js";
import type { ModelCall, SeenRequest } from "./api.js";
import { type PooledList, TextPool } from "./text-pool.js";

/** Beyond this, the sessions that have gone longest without a model call lose their records. */
const MAX_CHARACTERS = 2 ** 27;

interface Kept {
  readonly call: Omit<ModelCall, keyof ModelCallProgress>;
  readonly progress: ModelCallProgress;
  readonly instruction: PooledList;
  readonly contents: PooledList;
  readonly toolsAndConfig: PooledList;
}

/** One session's model calls. They share what their requests have in common. */
class SessionCalls {
  readonly pool = new TextPool();
  readonly #kept: Kept[] = [];
  readonly #messageIds = new WeakMap<Content, number>();

  add({ invocationId, agent, branch, isolationScope, after, purpose, request, progress }: ModelCallNotice): void {
    const { systemInstruction, contents, tools, config } = request;
    this.#kept.push({
      call: { index: this.#kept.length, invocationId, agent, branch, isolationScope, after, purpose },
      progress,
      instruction: this.pool.addPieces(systemInstruction),
      contents: this.pool.addList(contents.map((message) => this.#idOf(message))),
      toolsAndConfig: this.pool.addPieces(JSON.stringify({ tools, config })),
    });
  }

  ofTurn(invocationId: string): ModelCall[] {
    const own = this.#kept.filter(({ call }) => call.invocationId === invocationId);
    return own.map(({ call, progress }) => ({ ...call, ...progress }));
  }

  request(index: number): SeenRequest | undefined {
    const kept = this.#kept[index];
    return (
      kept && {
        systemInstruction: this.pool.read(kept.instruction).join(""),
        contents: this.pool.read(kept.contents).map((text) => JSON.parse(text)),
        ...JSON.parse(this.pool.read(kept.toolsAndConfig).join("")),
      }
    );
  }

  #idOf(message: Content): number {
    const id =
      this.#messageIds.get(message) ??
      this.pool.add(JSON.stringify({ ...message, parts: message.parts.map(withoutBytes) }));
    this.#messageIds.set(message, id);
    return id;
  }
}

function withoutBytes(part: Part): object {
  if (!part.inlineData) return part;
  const { data, ...file } = part.inlineData;
  return { ...part, inlineData: { ...file, bytes: Buffer.byteLength(data, "base64") } };
}

/** Keeps in memory what this process's models are sent, in the sessions that `isWatched` accepts. */
export class ModelCalls implements Disposable {
  readonly #sessions = new Map<string, SessionCalls>();
  readonly #isWatched: (notice: SessionNotice) => boolean;
  #characters = 0;

  constructor(isWatched: (notice: SessionNotice) => boolean) {
    this.#isWatched = isWatched;
    modelCalled.subscribe(this.#onCall);
    sessionDeleted.subscribe(this.#onDeletion);
  }

  of(key: SessionKey): SessionCalls | undefined {
    return this.#sessions.get(sessionKeyText(key));
  }

  [Symbol.dispose](): void {
    modelCalled.unsubscribe(this.#onCall);
    sessionDeleted.unsubscribe(this.#onDeletion);
  }

  readonly #onCall = (message: unknown): void => {
    const notice = message as ModelCallNotice;
    if (!this.#isWatched(notice)) return;
    const name = sessionKeyText(notice.key);
    const calls = this.#take(name) ?? new SessionCalls();
    try {
      calls.add(notice);
    } catch {
      // A hook has left a request that is not JSON, which the model's adapter reports.
    }
    for (const oldest of this.#sessions.keys()) {
      if (this.#characters + calls.pool.characters <= MAX_CHARACTERS) break;
      this.#take(oldest);
    }
    this.#sessions.set(name, calls);
    this.#characters += calls.pool.characters;
  };

  readonly #onDeletion = (message: unknown): void => {
    const notice = message as SessionNotice;
    if (this.#isWatched(notice)) this.#take(sessionKeyText(notice.key));
  };

  #take(name: string): SessionCalls | undefined {
    const calls = this.#sessions.get(name);
    this.#sessions.delete(name);
    this.#characters -= calls?.pool.characters ?? 0;
    return calls;
  }
}
