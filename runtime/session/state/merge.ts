import { AdkError } from "../../core/error.js";
import type { Json } from "../../core/json.js";
import { getOwn, isRecord, jsonEquals } from "../../values/json.js";

type Value = Json | undefined;

/** Joins two changes to `base`: appends to a list, or changes to different keys of an object. Throws if they clash. */
export function mergeChanges(base: Value, theirs: Value, mine: Value): Value {
  if (jsonEquals(base, mine)) return theirs;
  if (jsonEquals(base, theirs)) return mine;
  const list = base ?? [];
  if (Array.isArray(list) && startsWith(theirs, list) && startsWith(mine, list))
    return [...theirs, ...mine.slice(list.length)];
  const record = base ?? {};
  if (isRecord(record) && isRecord(theirs) && isRecord(mine)) {
    const keys = [...new Set([...Object.keys(theirs), ...Object.keys(mine)])];
    const merged = keys.map((key) => [key, mergeChanges(getOwn(record, key), getOwn(theirs, key), getOwn(mine, key))]);
    return Object.fromEntries(merged.filter(([, value]) => value !== undefined));
  }
  // Equal numbers still clash: two calls that each add one to a counter both write the same value.
  if (typeof mine !== "number" && jsonEquals(theirs, mine)) return mine;
  throw new AdkError("session", "the changes clash");
}

function startsWith(value: Value, start: readonly Json[]): value is Json[] {
  return Array.isArray(value) && start.every((item, index) => jsonEquals(item, value[index]));
}
