import type { Store } from "../runtime/core/store.js";
import { InMemoryStore } from "../runtime/stores/in-memory.js";
import { CommandError } from "./exit.js";

export function openStore(address: string): Store {
  if (address !== "memory") throw new CommandError("this version keeps sessions in memory only; pass --store memory");
  return new InMemoryStore();
}
