// The sandbox's own JavaScript inside QuickJS. The build runs this file once, and each call enters `run`.

import { CHANNEL } from "../../wasm/realm/host.js";
import { SUPPORT } from "../natives.js";
import { grantClock, guardedDate } from "./clock.js";
import { guestConsole } from "./console.js";
import { evaluate, scriptSupport } from "./evaluation.js";
import { defineFunctions, HostFunctionError } from "./functions.js";
import { replaceLocaleMethods } from "./locales.js";
import { defineGlobal, natives, parse, send } from "./natives.js";
import { guestCrypto } from "./node/crypto.js";
import { guestProcess } from "./node/process.js";
import { bindInput } from "./scope.js";
import { timerGlobals } from "./timers.js";

/** Descriptions by path. */
type Functions = Readonly<Record<string, string>>;

interface Setup {
  readonly env: Readonly<Record<string, string>>;
  readonly clock: boolean;
  readonly functions: Functions;
  readonly maxArgumentBytes: number;
}

interface Request {
  readonly code: string;
  readonly input?: unknown;
  readonly outputBytes: number;
  /** Sent with a session's first call. */
  readonly setup?: Setup;
  /** They add to those that the session has. */
  readonly functions?: Functions;
}

const GLOBALS = {
  ...timerGlobals,
  console: guestConsole,
  crypto: guestCrypto,
  process: guestProcess,
  Date: guardedDate(),
  HostFunctionError,
};
for (const [name, value] of Object.entries(GLOBALS)) defineGlobal(name, value);
Object.defineProperty(globalThis, SUPPORT, { value: Object.freeze(scriptSupport) });
replaceLocaleMethods();
// The guest's own frames count against this, and are never shown.
Error.stackTraceLimit = 20;

let maxArgumentBytes = 0;

export function run(): void {
  const request: Request = parse(natives.receive());
  if (request.setup) beginSession(request.setup);
  if (request.functions) defineFunctions(Object.keys(request.functions), maxArgumentBytes);
  bindInput(request);
  send(CHANNEL.answer, evaluate(request.code, { outputBytes: request.outputBytes, maxArgumentBytes }));
}

function beginSession(setup: Setup): void {
  maxArgumentBytes = setup.maxArgumentBytes;
  natives.reseed();
  grantClock(setup.clock);
  guestProcess.env = setup.env;
  defineFunctions(Object.keys(setup.functions), maxArgumentBytes);
}
