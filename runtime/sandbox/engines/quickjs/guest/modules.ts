import { format } from "./console.js";
import { inspect } from "./inspect.js";
import { noteMisses } from "./missing.js";
import { guestCrypto } from "./node/crypto.js";
import { fs, fsPromises } from "./node/fs.js";
import { path } from "./node/path.js";
import { guestProcess } from "./node/process.js";
import { timerGlobals } from "./timers.js";

const EXPORTS: Readonly<Record<string, object>> = {
  "fs/promises": fsPromises,
  fs,
  path,
  process: guestProcess,
  crypto: guestCrypto,
  util: { format, inspect: (value: unknown) => inspect(value), TextDecoder, TextEncoder },
  "timers/promises": {
    setTimeout: (ms: number, value?: unknown) => new Promise((done) => timerGlobals.setTimeout(done, ms, value)),
  },
};

/** Each is its own default export, and holds nothing else that a list of its keys would show. */
const MODULES = new Map(
  Object.entries(EXPORTS).map(([name, exports]) => [
    `node:${name}`,
    Object.defineProperty(exports, "default", { value: exports }),
  ]),
);
for (const [name, module] of MODULES) noteMisses(name, module);
const WHAT_EXISTS = `The modules are: ${[...MODULES.keys()].join(", ")}.`;

const NO_NETWORK = "There is no network.";
const USE_IMPORT = `Use import, or await import(). ${WHAT_EXISTS}`;
const ABSENT = new Map([
  ["require", USE_IMPORT],
  ["module", USE_IMPORT],
  ["fs", USE_IMPORT],
  ["path", USE_IMPORT],
  ["fetch", NO_NETWORK],
  ["XMLHttpRequest", NO_NETWORK],
  ["WebSocket", NO_NETWORK],
  ["Buffer", "Use Uint8Array, with its toBase64, fromBase64, toHex and fromHex, and TextEncoder and TextDecoder."],
  [
    "Intl",
    "Use localeCompare, toLocaleString, toLocaleDateString and toLocaleTimeString, which take the same options.",
  ],
  ["URL", "Use a regular expression, with encodeURIComponent and decodeURIComponent."],
  ["__dirname", "Use absolute paths, or process.cwd()."],
]);

export function requireModule(specifier: string, names: readonly string[]): object {
  const module = MODULES.get(specifier) ?? MODULES.get(`node:${specifier}`);
  if (!module) throw new Error(`Cannot find module '${specifier}'. ${WHAT_EXISTS}`);
  const missing = names.find((name) => !Object.hasOwn(module, name));
  if (missing === undefined) return module;
  throw new SyntaxError(`'${specifier}' has no export '${missing}'. It has: ${Object.keys(module).join(", ")}.`);
}

/** Says what to use in place of a global of Node's. */
export function absentGlobalHint(name: string): string {
  const advice = ABSENT.get(name);
  return advice ? `${advice}\n` : "";
}
