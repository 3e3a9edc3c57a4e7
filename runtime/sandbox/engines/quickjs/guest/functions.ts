// Host functions as JavaScript sees them. The host checks their arguments.

import type { FunctionReply } from "../../../functions/exchange.js";
import { isJavaScriptIdentifier } from "../../../javascript/names.js";
import { ENVELOPE_BYTES, queueCall } from "./exchanges.js";
import { MAX_LISTED, noteMisses, suggestion } from "./missing.js";
import { defineGlobal, stringify } from "./natives.js";
import { toJson, Unrepresentable } from "./values.js";

const SEARCH = "search_functions";

/** A host function failed, was denied, or took too long. */
export class HostFunctionError extends Error {}
Object.defineProperty(HostFunctionError.prototype, "name", { value: "HostFunctionError", writable: true });

const paths = new Set<string>();
const namespaces = new Map<string, Record<string, unknown>>();

/** Makes each function a global, or a member of one. */
export function defineFunctions(added: readonly string[], maxBytes: number): void {
  if (paths.size === 0 && added.length > 0) defineGlobal(SEARCH, (words: unknown) => search(words, maxBytes));
  for (const path of added) {
    paths.add(path);
    const hostFunction = (...args: unknown[]): Promise<unknown> => callByName(path, args, maxBytes);
    const [name = path, member] = path.split(".");
    if (member === undefined) defineGlobal(name, hostFunction);
    else defineMember(namespaceOf(name), member, hostFunction);
  }
}

/** Says where to find the function that an unknown name was meant for. */
export function functionsHint(name: string): string {
  if (paths.size === 0) return "";
  if (paths.size <= MAX_LISTED) return `The host functions are: ${[...paths].join(", ")}.\n`;
  return `${suggestion(name, [...paths])}${SEARCH}("words") finds any of the ${paths.size} host functions.\n`;
}

/** The host names a tool `delete` as `delete_`, but after a dot the reserved word serves too. */
function defineMember(namespace: Record<string, unknown>, member: string, value: unknown): void {
  namespace[member] = value;
  const word = member.replace(/_$/, "");
  if (!isJavaScriptIdentifier(word))
    Object.defineProperty(namespace, word, { value, writable: true, configurable: true });
}

function namespaceOf(name: string): Record<string, unknown> {
  const namespace = namespaces.get(name) ?? {};
  noteMisses(name, namespace);
  namespaces.set(name, namespace);
  defineGlobal(name, namespace);
  return namespace;
}

function search(words: unknown, maxBytes: number): Promise<unknown> {
  if (typeof words !== "string") return Promise.reject(new TypeError(`${SEARCH}() takes one string`));
  return call(SEARCH, maxBytes, (room) => `[${toJson(words, room, false)}],{}`);
}

function callByName(path: string, args: readonly unknown[], maxBytes: number): Promise<unknown> {
  return call(path, maxBytes, (room) => {
    const json = args[0] === undefined ? "{}" : toJson(args[0], room, false);
    if (args.length <= 1 && json[0] === "{") return `[],${json}`;
    throw new TypeError(`${path}() takes one object that holds its arguments by name, as in ${path}({ name: value })`);
  });
}

function notRun(path: string): FunctionReply {
  return {
    error: "failed",
    message: `${path}() was stopped before it ran, because the code that called it had failed`,
  };
}

/** `write` gives the arguments, as the last two parts of a `GuestCall`. */
function call(path: string, maxBytes: number, write: (room: number) => string): Promise<unknown> {
  // By the time of the reply, the line that made the call is no longer on the stack.
  const origin = new Error();
  return new Promise((resolve, reject) => {
    try {
      queueCall(`${stringify(path)},${write(maxBytes - ENVELOPE_BYTES - 3 * path.length)}`, (reply = notRun(path)) => {
        if ("value" in reply) return resolve(reply.value);
        const error = new (reply.error === "arguments" ? TypeError : HostFunctionError)(reply.message);
        reject(Object.defineProperty(error, "stack", { value: origin.stack, writable: true, configurable: true }));
      });
    } catch (error) {
      reject(error instanceof Unrepresentable ? new TypeError(`an argument of ${path}() ${error.message}`) : error);
    }
  });
}
