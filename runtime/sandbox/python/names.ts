import { distinctIdentifiers } from "../stubs/distinct-names.js";

export const PYTHON_KEYWORDS: ReadonlySet<string> = new Set(
  `False None True and as assert async await break class continue def del elif else except finally for from global if
  import in is lambda nonlocal not or pass raise return try while with yield`.split(/\s+/),
);

/** `dir(builtins)` of the sandbox's Python, without keywords and dunder names. */
export const PYTHON_BUILTINS: ReadonlySet<string> = new Set(
  `ArithmeticError AssertionError AttributeError BaseException BaseExceptionGroup BlockingIOError BrokenPipeError
  BufferError BytesWarning ChildProcessError ConnectionAbortedError ConnectionError ConnectionRefusedError
  ConnectionResetError DeprecationWarning EOFError Ellipsis EncodingWarning EnvironmentError Exception ExceptionGroup
  FileExistsError FileNotFoundError FloatingPointError FutureWarning GeneratorExit IOError ImportError ImportWarning
  IndentationError IndexError InterruptedError IsADirectoryError KeyError KeyboardInterrupt LookupError MemoryError
  ModuleNotFoundError NameError NotADirectoryError NotImplemented NotImplementedError OSError OverflowError
  PendingDeprecationWarning PermissionError ProcessLookupError PythonFinalizationError RecursionError ReferenceError
  ResourceWarning RuntimeError RuntimeWarning StopAsyncIteration StopIteration SyntaxError SyntaxWarning SystemError
  SystemExit TabError TimeoutError TypeError UnboundLocalError UnicodeDecodeError UnicodeEncodeError UnicodeError
  UnicodeTranslateError UnicodeWarning UserWarning ValueError Warning ZeroDivisionError abs aiter all anext any ascii
  bin bool breakpoint bytearray bytes callable chr classmethod compile complex copyright credits delattr dict dir divmod
  enumerate eval exec exit filter float format frozenset getattr globals hasattr hash help hex id input int isinstance
  issubclass iter len license list locals map max memoryview min next object oct open ord pow print property quit range
  repr reversed round set setattr slice sorted staticmethod str sum super tuple type vars zip`.split(/\s+/),
);

/** Python folds names by NFKC as it reads them, so a name that the folding changes is not the name that was written. */
export function isPythonIdentifier(name: string): boolean {
  return (
    /^[\p{XID_Start}_]\p{XID_Continue}*$/u.test(name) && name === name.normalize("NFKC") && !PYTHON_KEYWORDS.has(name)
  );
}

/** Why Python cannot call a host function by this name, or `undefined` when it can. */
export function pythonNameProblem(name: string): string | undefined {
  if (PYTHON_KEYWORDS.has(name)) return "is a Python keyword";
  if (!isPythonIdentifier(name)) return "is not a Python identifier";
  if (PYTHON_BUILTINS.has(name) || /^__.*__$/.test(name)) return "is a Python builtin";
  return undefined;
}

/** The nearest identifier. A keyword such as `from` is `from_`, as PEP 8 has it, and `get-sum` is `get_sum`. */
export function pythonIdentifierFor(name: string): string {
  if (isPythonIdentifier(name)) return name;
  const word = name.normalize("NFKC").replace(/\P{XID_Continue}/gu, "_");
  if (PYTHON_KEYWORDS.has(word)) return `${word}_`;
  return isPythonIdentifier(word) ? word : `_${word}`;
}

/** The distinct keyword by which Python passes each of a function's parameters, in their order. */
export function pythonParameterNames(names: readonly string[]): Map<string, string> {
  return distinctIdentifiers(names, pythonIdentifierFor);
}

/** How many parameters may be given by position: Python allows none after an optional one is followed by a required one. */
export function positionalCount(names: readonly string[], required: readonly string[]): number {
  const firstOptional = names.findIndex((name) => !required.includes(name));
  const lateRequired = names.findIndex(
    (name, index) => firstOptional >= 0 && index > firstOptional && required.includes(name),
  );
  return lateRequired < 0 ? names.length : lateRequired;
}
