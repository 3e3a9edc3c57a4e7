import { unescape as percentDecoded } from "node:querystring";
import { isMap, isPromise, isProxy, isSet } from "node:util/types";
import type { Locals } from "../../core/context.js";
import { isLiteralObject } from "../json.js";
import { credentialsOf, isCredentialName, partsOf } from "./credentials.js";

/** A shorter text occurs in ordinary messages by chance. */
const SHORTEST = 8;
/** A word or a few, such as a role or a time zone, which a message may well use for its own ends. */
const PLAIN_WORDS = /^[\p{L} _/-]{0,19}$/u;
const HOLDER_NAME = /(headers|ur[li]|dsn|jwt|bearer|connection_?string)$/i;
/** These read like a credential's name, but hold a person or a column, as in an ORM's models. */
const LOOKALIKE_NAME = /author(?!i[sz])|(primary|foreign|source|target|other|unique|sort|partition)[-_]?key/i;
const ADDRESS = /^[\w+.:-]{1,40}:\/\/(?:[^\s/:@]*:(\S+)@)?/;

// A local may be a database pool or a cache, from which a large part of the heap can be reached.
const MOST_LEVELS = 5;
const MOST_MEMBERS = 200;
const MOST_VALUES = 2000;

interface Found {
  readonly key: string;
  readonly value: unknown;
  readonly level: number;
  /** Set within an instance of a class. Most of a client's texts, such as its host or its last query, are no secrets. */
  readonly needsName: boolean;
}

/** The texts that no error may quote, nearest first. No proxy is entered, since that may have effects. */
export function secretsIn(locals: Locals): string[] {
  const queue: Found[] = [{ key: "", value: locals, level: 0, needsName: false }];
  const entered = new Set<object>();
  const secrets: string[] = [];
  for (const { key, value, level, needsName } of queue) {
    if (typeof value === "string") secrets.push(...secretsOf(key, value.trim(), needsName));
    if (typeof value !== "object" || value === null || entered.has(value)) continue;
    if (level === MOST_LEVELS || (level > 0 && isProxy(value))) continue;
    entered.add(value);
    const isData = level === 0 || isLiteralObject(value) || Array.isArray(value) || isMap(value) || isSet(value);
    const end = Math.min(queue.length + MOST_MEMBERS, MOST_VALUES);
    try {
      for (const [name, member] of membersOf(key, value)) {
        if (queue.length >= end) break;
        queue.push({ key: name, value: member, level: level + 1, needsName: needsName || !isData });
      }
    } catch {
      // An object that cannot be listed must not take the place of the failure that is being reported.
    }
  }
  return [...new Set(secrets)];
}

/** An item of a list has the list's own key. */
function* membersOf(key: string, value: object): Generator<[string, unknown]> {
  if (value instanceof URL) yield [key, value.href];
  else if (Array.isArray(value) || isSet(value)) for (const item of value) yield [key, item];
  else if (isMap(value) || value instanceof Headers || value instanceof URLSearchParams) {
    for (const [name, item] of value) yield [typeof name === "string" ? name : key, item];
  } else if (!ArrayBuffer.isView(value)) yield* fieldsOf(value);
}

/** A getter may have effects, such as opening a connection, so it is run only if its name promises a secret or its holder. */
function* fieldsOf(object: object): Generator<[string, unknown]> {
  for (let owner = object; owner && owner !== Object.prototype; owner = Object.getPrototypeOf(owner)) {
    for (const name of Object.getOwnPropertyNames(owner)) {
      const { get, value } = Object.getOwnPropertyDescriptor(owner, name) ?? {};
      if (get && (isSecretName(name) || HOLDER_NAME.test(name))) yield [name, resultOf(get, object)];
      else if (value !== undefined && typeof value !== "function") yield [name, value];
    }
  }
}

/** A getter's own failure must not take the place of the one that is being reported. */
function resultOf(get: () => unknown, object: object): unknown {
  try {
    const value = get.call(object);
    if (isPromise(value)) value.catch(() => {});
    return value;
  } catch {
    return undefined;
  }
}

function isSecretName(name: string): boolean {
  return isCredentialName(name.replace(LOOKALIKE_NAME, ""));
}

function secretsOf(key: string, text: string, needsName: boolean): string[] {
  const isNamed = isSecretName(key);
  const whole = [text, ...partsOf(key, text)].filter((part) => isNamed || !(needsName || PLAIN_WORDS.test(part)));
  const [isAddress, password = ""] = ADDRESS.exec(text) ?? [];
  const inAddress = isAddress ? [password, percentDecoded(password), ...credentialsOf(text, {})] : [];
  return [...whole, ...inAddress].filter((part) => part.length >= SHORTEST);
}
