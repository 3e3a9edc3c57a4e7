import type { SessionKey } from "../../core/store.js";
import type { Tool } from "../../core/tool.js";

/** The bound of each list below. A toolset may make a new sandbox for each model call. */
const REMEMBERED = 1000;

/** The sandboxes that an agent's toolsets have offered, which a toolset need not close or clean up after itself. */
export class OfferedSandboxes {
  /** They are held weakly, so that one which its toolset has dropped does not keep its images. */
  readonly #references = new Set<WeakRef<Tool>>();
  readonly #referenceOf = new WeakMap<Tool, WeakRef<Tool>>();
  /** Folders outlive a sandbox, so the latest one with each set of mounts is kept to delete them. */
  readonly #writers = new Map<string, Tool>();

  /** Ignores a tool that is no sandbox. */
  add(tool: Tool): void {
    if (!tool.sandbox) return;
    const reference = this.#referenceOf.get(tool) ?? new WeakRef(tool);
    this.#referenceOf.set(tool, reference);
    makeRoom(this.#references, reference);
    this.#references.add(reference);
    const writable = tool.sandbox.mounts.filter(({ access }) => access === "read-write");
    if (writable.length === 0) return;
    const mounts = JSON.stringify(writable);
    makeRoom(this.#writers, mounts);
    this.#writers.set(mounts, tool);
  }

  async forgetSession(key: SessionKey): Promise<void> {
    for (const tool of this.#tools()) await tool.forgetSession?.(key);
  }

  async close(): Promise<void> {
    await Promise.all(this.#tools().map((tool) => tool.close?.()));
  }

  #tools(): Tool[] {
    const living = [...this.#references].flatMap((reference) => reference.deref() ?? []);
    return [...new Set([...living, ...this.#writers.values()])];
  }
}

/** Frees the last place for `key`. In a full list, the one that was offered longest ago gives way. */
function makeRoom<Key>(list: Set<Key> | Map<Key, unknown>, key: Key): void {
  list.delete(key);
  const [oldest] = list.keys();
  if (list.size >= REMEMBERED) list.delete(oldest as Key);
}
