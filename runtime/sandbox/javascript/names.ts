/** The words that cannot name a function in strict code, where `await` is an operator. */
const RESERVED_WORDS: ReadonlySet<string> = new Set(
  `arguments await break case catch class const continue debugger default delete do else enum eval export extends false
  finally for function if implements import in instanceof interface let new null package private protected public return
  static super switch this throw true try typeof var void while with yield`.split(/\s+/),
);

/** The language's own globals, and then those that the sandbox defines. */
export const JAVASCRIPT_GLOBALS: ReadonlySet<string> = new Set(
  `AggregateError Array ArrayBuffer AsyncDisposableStack Atomics BigInt BigInt64Array BigUint64Array Boolean DataView Date
  DisposableStack Error EvalError FinalizationRegistry Float16Array Float32Array Float64Array Function Infinity Int16Array
  Int32Array Int8Array InternalError Iterator JSON Map Math NaN Number Object Promise Proxy RangeError ReferenceError
  Reflect RegExp Set SharedArrayBuffer String SuppressedError Symbol SyntaxError TypeError URIError Uint16Array
  Uint32Array Uint8Array Uint8ClampedArray WeakMap WeakRef WeakSet decodeURI decodeURIComponent encodeURI
  encodeURIComponent escape globalThis isFinite isNaN parseFloat parseInt undefined unescape
  DOMException HostFunctionError TextDecoder TextEncoder atob btoa clearImmediate clearInterval clearTimeout console
  crypto input performance process queueMicrotask setImmediate setInterval setTimeout structuredClone __sandbox`.split(
    /\s+/,
  ),
);

export function isJavaScriptIdentifier(name: string): boolean {
  return /^[\p{ID_Start}_$][\p{ID_Continue}$]*$/u.test(name) && !RESERVED_WORDS.has(name);
}

/** Why JavaScript cannot call a host function by this name, or `undefined` when it can. */
export function javascriptNameProblem(name: string): string | undefined {
  if (RESERVED_WORDS.has(name)) return "is a reserved word in JavaScript";
  if (!isJavaScriptIdentifier(name)) return "is not a JavaScript identifier";
  // The global object inherits such names as `constructor` and `__proto__`.
  if (JAVASCRIPT_GLOBALS.has(name) || name in Object.prototype) return "is a JavaScript global";
  return undefined;
}

/** The nearest identifier: `delete` is `delete_`, and `get-sum` is `get_sum`. */
export function javascriptIdentifierFor(name: string): string {
  const word = name.replace(/[^\p{ID_Continue}$]/gu, "_");
  // A namespace with a `then` would be taken for a promise, and `__proto__` is no ordinary property.
  if (RESERVED_WORDS.has(word) || word === "then" || word === "__proto__") return `${word}_`;
  return isJavaScriptIdentifier(word) ? word : `_${word}`;
}
