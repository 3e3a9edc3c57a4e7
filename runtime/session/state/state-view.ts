import { AdkError } from "../../core/error.js";
import type { EventActions } from "../../core/event.js";
import type { Json } from "../../core/json.js";
import { type AnyState, type State, scopeOf } from "../../core/state.js";
import { setOwn } from "../../values/json.js";
import { type StatePath, valueAt } from "../../values/path.js";
import { declaredFieldsOf } from "../../values/schema/declared-fields.js";
import { holderOf, type ItemState, itemKeys, ownerOf } from "./item-state.js";
import type { LiveState } from "./live-state.js";
import { mergeChanges } from "./merge.js";
import type { Change, Derivation } from "./shared-writes.js";

/** One call's or one agent's access to the state. It remembers what it wrote, for the event that carries the delta. */
export class StateView implements State {
  readonly #live: LiveState;
  readonly #itemState: ItemState | undefined;
  #itemSaves: EventActions["itemSaves"];
  #read: Map<string, { value: Json | undefined; version: object | undefined }> | undefined;
  #written: Set<string> | undefined;
  #conflicts: Set<string> | undefined;
  /** Set once `all` has been read, which also showed which keys had no value. */
  #readAll = false;
  #closed = false;

  /** Beneath a map, the keys that an item holds hide those of the session. */
  constructor(live: LiveState, itemState?: ItemState) {
    this.#itemState = itemState;
    this.#live = live;
  }

  /** A view that has written the keys that a caller gave. */
  static setting(live: LiveState, given: object): StateView {
    const view = new StateView(live);
    for (const [key, value] of Object.entries(given)) if (value !== undefined) view.set(key, value);
    return view;
  }

  get(key: string): Json | undefined {
    if (this.#written?.has(key)) this.#live.noteReadBack(key);
    return this.#take(key);
  }

  /** The value at a path, for the runtime's own use. It is no copy, so it costs the same however much its key holds. */
  peek({ key, fields }: StatePath): Json | undefined {
    return valueAt((holderOf(key, this.#itemState)?.values ?? this.#live).get(key), fields);
  }

  #take(key: string): Json | undefined {
    const holder = holderOf(key, this.#itemState);
    if (holder) return structuredClone(holder.values.get(key));
    const value = this.#live.get(key);
    this.#read ??= new Map();
    this.#read.set(key, { value, version: this.#live.versionOf(key) });
    return typeof value === "object" ? structuredClone(value) : value;
  }

  all(): AnyState {
    this.#readAll = true;
    const entries = [...this.#live.keys(), ...itemKeys(this.#itemState)].map((key) => [key, this.get(key)] as const);
    return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
  }

  set(key: string, value: Json): void {
    if (this.#readAll && !this.#read?.has(key)) {
      this.#read ??= new Map();
      this.#read.set(key, { value: undefined, version: undefined });
    }
    this.#write(key, value, this.#read?.has(key) ? "read" : "blind");
  }

  update(key: string, change: Change): void {
    this.#write(key, change(this.#take(key)), change);
  }

  /** What `saveAs` does. Beneath a map, the key becomes the item's own. `dropsFields` leaves out those that its type lacks. */
  save(key: string, given: Json, dropsFields = false): void {
    const schema = dropsFields ? this.#live.schemaOf(key) : undefined;
    const value = schema ? declaredFieldsOf(schema, given) : given;
    if (this.#itemState) this.#writeToItem(this.#itemState, key, value);
    else this.update(key, () => value);
  }

  get isDirty(): boolean {
    return this.#written !== undefined || this.#itemSaves !== undefined;
  }

  /** Moves the writes so far into an event. It takes the values of this moment, so the log ends as the state does. */
  flushInto(actions: Pick<EventActions, "stateDelta" | "stateConflicts" | "itemSaves">): void {
    for (const key of this.#written ?? []) {
      if (scopeOf(key) !== "temp") setOwn(actions.stateDelta, key, this.#live.get(key) ?? null);
    }
    if (this.#conflicts) actions.stateConflicts = [...new Set([...(actions.stateConflicts ?? []), ...this.#conflicts])];
    if (this.#itemSaves) actions.itemSaves = [...(actions.itemSaves ?? []), ...this.#itemSaves];
    this.#written = this.#conflicts = this.#itemSaves = undefined;
  }

  /** Forgets what was read, so that later writes are not taken for changes to old values. */
  forgetReads(): void {
    this.#read = undefined;
    this.#readAll = false;
  }

  /** Refuses later writes, which no event would carry. */
  close(): void {
    this.#closed = true;
  }

  #write(key: string, value: Json, derivation: Derivation): void {
    if (this.#closed) throw new AdkError("session", `the state key "${key}" was set after its call had ended`);
    const owner = ownerOf(key, this.#itemState);
    if (owner) this.#writeToItem(owner, key, value);
    else this.#writeToSession(key, value, derivation);
  }

  #writeToItem({ item, values }: ItemState, key: string, given: Json): void {
    const value = this.#live.check(key, given);
    values.set(key, value);
    if (scopeOf(key) !== "temp") this.#itemSaves = [...(this.#itemSaves ?? []), { ...item, key, value }];
  }

  #writeToSession(key: string, value: Json, derivation: Derivation): void {
    const read = this.#read?.get(key);
    const overtaken = read !== undefined && read.version !== this.#live.versionOf(key);
    const theirs = this.#live.get(key);
    this.#live.set(key, value, derivation);
    this.#written ??= new Set();
    this.#written.add(key);
    const mine = this.#live.get(key);
    const merged = overtaken && this.#merge(key, read.value, theirs, mine);
    // After a merge, the writer's own copy lacks the other's change, so its next write must merge again.
    if (read) this.#read?.set(key, { value: mine, version: merged ? undefined : this.#live.versionOf(key) });
  }

  #merge(key: string, base: Json | undefined, theirs: Json | undefined, mine: Json | undefined): boolean {
    try {
      this.#live.set(key, mergeChanges(base, theirs, mine), "read");
      return true;
    } catch {
      // The changes clash, or together they break the key's type.
      this.#conflicts ??= new Set();
      this.#conflicts.add(key);
      return false;
    }
  }
}
