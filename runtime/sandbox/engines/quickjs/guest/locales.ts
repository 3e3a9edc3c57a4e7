// QuickJS's own locale methods ignore their arguments, and compare code points. These ask the realm.

import type { LocaleOperation } from "../natives.js";
import { natives, stringify } from "./natives.js";

const MAX_TEXT_LENGTH = 100_000;
const MAX_SETTINGS_LENGTH = 1000;

/** A method's `locales` and `options`. */
type Settings = readonly unknown[];

function ask(operation: LocaleOperation, [locales, options]: Settings, value: string, other = ""): string {
  const settings = locales === undefined && options === undefined ? "{}" : settingsJson(locales, options);
  if (value.length > MAX_TEXT_LENGTH || other.length > MAX_TEXT_LENGTH)
    throw new RangeError(`a locale method takes at most ${MAX_TEXT_LENGTH} characters`);
  const reply = natives.locale(operation, settings, value, other);
  if (reply[0] === "S") return reply.slice(1);
  throw new (reply[0] === "R" ? RangeError : TypeError)(reply.slice(1));
}

function settingsJson(locales: unknown, options: unknown): string {
  const json = stringify({ locales, options });
  if (json.length > MAX_SETTINGS_LENGTH)
    throw new RangeError(`locales and options take at most ${MAX_SETTINGS_LENGTH} characters as JSON`);
  // JSON writes NaN and the infinities as null, which would count as zero.
  return json.includes("null") ? stringify({ locales, options }, numberAsText) : json;
}

function numberAsText(_key: string, value: unknown): unknown {
  return typeof value === "number" && !Number.isFinite(value) ? String(value) : value;
}

function dateMethod(operation: LocaleOperation): (this: Date, ...settings: Settings) => string {
  return function (...settings) {
    const timeMs = this.getTime();
    return Number.isNaN(timeMs) ? "Invalid Date" : ask(operation, settings, `${timeMs}`);
  };
}

function caseMethod(operation: LocaleOperation, plain: () => string): (this: string, locales?: unknown) => string {
  return function (locales) {
    return locales === undefined ? plain.call(this) : ask(operation, [locales], `${this}`);
  };
}

function listToLocaleString(this: ArrayLike<number | undefined>, ...settings: []): string {
  return Array.from(this, (item) => item?.toLocaleString(...settings)).join();
}

export function replaceLocaleMethods(): void {
  Object.assign(String.prototype, {
    localeCompare(this: string, other: unknown, ...settings: Settings): number {
      return Number(ask("compare", settings, `${this}`, `${other}`));
    },
    toLocaleUpperCase: caseMethod("upper", String.prototype.toUpperCase),
    toLocaleLowerCase: caseMethod("lower", String.prototype.toLowerCase),
  });
  Object.assign(Date.prototype, {
    toLocaleString: dateMethod("dateTime"),
    toLocaleDateString: dateMethod("date"),
    toLocaleTimeString: dateMethod("time"),
  });
  Number.prototype.toLocaleString = function (this: number, ...settings: Settings): string {
    return ask("number", settings, Object.is(this, -0) ? "-0" : `${this}`);
  };
  // An assignment would make a new method enumerable.
  Object.defineProperty(BigInt.prototype, "toLocaleString", {
    value(this: bigint, ...settings: Settings): string {
      return ask("bigint", settings, `${this}`);
    },
    writable: true,
    configurable: true,
  });
  for (const list of [Array.prototype, Object.getPrototypeOf(Uint8Array.prototype)])
    list.toLocaleString = listToLocaleString;
}
