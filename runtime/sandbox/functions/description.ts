import type { Language } from "../../core/tool.js";
import { LANGUAGES } from "../languages.js";
import { describeGroups } from "./groups.js";
import type { HostDeclaration } from "./host-declaration.js";

/** Declarations that pass this size are left to a search, and the whole description then stays under it. */
const MOST_BYTES = 8192;
/** A function in no group is named, or the model would not know to look for it. This is the room for those names. */
const NAME_BYTES = 1024;

interface Wording {
  readonly calling: string;
  readonly denial: string;
  readonly search: string;
  readonly fence: string;
}

const WORDING: Readonly<Record<Language, Wording>> = {
  python: {
    calling:
      "Call them without `import` or `await`. They raise TypeError for bad arguments and HostFunctionError when they " +
      "fail. The types are for reference: values are plain dicts and lists.",
    denial: "A denial raises HostFunctionError.",
    search: 'search_functions("words")',
    fence: "python",
  },
  javascript: {
    calling:
      "Each takes one object and returns a promise, which rejects with TypeError for bad arguments and " +
      "HostFunctionError for a failure. Calls overlap with `Promise.all`.",
    denial: "A denial rejects with HostFunctionError.",
    search: 'await search_functions("words")',
    fence: "ts",
  },
};

const GATHER =
  "Calls overlap with `gather(functools.partial(f, x=x) for x in xs)`, which gives the results in order. It also takes " +
  "partials one by one, and `return_exceptions=True`.";
const WAITING = "A call may wait for a person's approval; the code then goes on from that line by itself.";

/** What a model is told about a sandbox's functions, after `usedBytes` about the sandbox itself. */
export function describeFunctions(
  functions: readonly HostDeclaration[],
  language: Language,
  usedBytes: number,
): string {
  const { calling, denial, search, fence } = WORDING[language];
  // A function or a namespace hides the built-in function of its name.
  const hides = (builtin: string): boolean => functions.some(({ namespace, name }) => (namespace ?? name) === builtin);
  const rules = [
    calling,
    ...(language === "python" && !hides("gather") ? [GATHER] : []),
    ...(functions.some(({ mayWait }) => mayWait) ? [WAITING, denial] : []),
  ].join(" ");

  const declarations = declarationsWithin(functions, language, hides("search_functions") ? Infinity : MOST_BYTES);
  if (declarations !== undefined) {
    return `These functions are already defined. ${rules}\n\`\`\`${fence}\n${declarations}\n\`\`\``;
  }
  const opening =
    `Functions are already defined, ${functions.length} in all. ${rules}\n` +
    `Before you use one, print or return \`${search}\`: it gives the declarations of the five best matches. ` +
    "A group's name lists its functions.\n";
  const room = MOST_BYTES - usedBytes - Buffer.byteLength(opening);
  return opening + describeGroups(functions, room, NAME_BYTES).join("\n");
}

/** Renders ever more of the functions, so that a long list is known to be too long from its first few. */
function declarationsWithin(
  functions: readonly HostDeclaration[],
  language: Language,
  bytes: number,
): string | undefined {
  for (let count = 16; ; count *= 2) {
    const text = LANGUAGES[language].stubs(functions.slice(0, count)).definitions.join("\n\n");
    if (Buffer.byteLength(text) > bytes) return undefined;
    if (count >= functions.length) return text;
  }
}
