import type { OneShotExecutor } from "../../runtime/sandbox/executors.js";

export interface ImportFailure {
  /** One line. */
  readonly cause: string;
  /** Whether the package's own code gave up, as it may for want of a variable, a file or a host function. */
  readonly mayNeedGrant: boolean;
}

const MAX_CAUSE_LENGTH = 400;
const CODE = `import importlib, traceback

def failure_of(name):
    try:
        importlib.import_module(name)
    except MemoryError:
        raise
    except BaseException as error:
        # Packages often wrap a missing module's error in advice of their own.
        while isinstance(error, ImportError) and isinstance(error.__cause__ or error.__context__, ImportError):
            error = error.__cause__ or error.__context__
        files = [frame.filename.partition("/site-packages/")[2] for frame in traceback.extract_tb(error.__traceback__)]
        place = "".join(f" (in {file})" for file in [*filter(None, files)][-1:])
        return {
            "cause": f"{type(error).__name__}: {error}"[:1000] + place,
            "mayNeedGrant": not isinstance(error, (ImportError, SyntaxError)),
        }

failure_of(input)`;

/**
 * Imports each module in a clean interpreter until one succeeds, and otherwise gives the first failure. Only one has
 * to succeed, since the others may be for another platform or need an extra.
 */
export async function tryImport(
  executor: OneShotExecutor,
  modules: readonly string[],
  signal: AbortSignal | undefined,
): Promise<ImportFailure | undefined> {
  let first: ImportFailure | undefined;
  for (const input of modules) {
    const { status, output, stderr } = await executor.execute({ code: CODE, input, signal });
    if (status === "success" && output === null) return undefined;
    // The last line of a call that was stopped gives the reason in its first sentence.
    const stopped = stderr
      .trim()
      .split("\n")
      .at(-1)
      ?.split(/\.(?: |$)/)[0];
    const { cause = stopped, mayNeedGrant } = (output ?? {}) as Partial<ImportFailure>;
    first ??= {
      cause: String(cause)
        .replace(/[\s\p{Cc}]+/gu, " ")
        .slice(0, MAX_CAUSE_LENGTH),
      mayNeedGrant: mayNeedGrant === true,
    };
  }
  return first;
}
