import { BUILT_IN_TOOLS, TRANSFER_TOOL, webSearch } from "../../runtime/tools/built-in.js";
import { toolNameProblem } from "../../runtime/values/names.js";
import { quote } from "../diagnostics/suggest.js";
import { type HandlerUse, PRIMITIVES, type Spec } from "../ir.js";
import { allHostFunctions, isLibrary, toolsOf } from "../ir-queries.js";
import { NAMESPACE } from "../lower/lowering.js";
import { argsTypeName, moduleNames, typeName } from "../names.js";
import type { Source, Where } from "../source/source.js";
import { wholeFile } from "../source/text-file.js";

const NAME = /^[\p{L}_][\p{L}\p{M}\p{N}_-]*$/u;
const NAME_RULE = "use letters, digits, _ and -, and start with a letter or _";

const ROLES: Readonly<Record<HandlerUse["role"], string>> = {
  function: "a function",
  predicate: "an approval predicate",
  selector: "a toolset's selector",
  custom: "a custom agent",
  agent: "a before_agent or after_agent hook",
  beforeModel: "a before_model hook",
  afterModel: "an after_model hook",
  beforeTool: "a before_tool hook",
  afterTool: "an after_tool hook",
  onToolError: "an on_tool_error hook",
};

export function checkNames(spec: Spec, source: Source): void {
  checkNamespace(spec, source);
  checkTypeNames(spec, source);
  checkHandlerNames(spec, source);
}

function checkNamespace(spec: Spec, source: Source): void {
  const taken = new Map([...BUILT_IN_TOOLS.keys(), TRANSFER_TOOL].map((name) => [name, "a built-in tool"]));
  // Release 0.1.0 left this name free, so a spec's own takes the place of the built-in tool.
  taken.delete(webSearch.name);
  const offered = new Set([...spec.agents.values()].flatMap((agent) => toolsOf(agent, spec)));
  const own = new Set(source.keysAt(["functions"]));
  const inCode = allHostFunctions(spec);
  for (const [section, what] of Object.entries(NAMESPACE)) {
    for (const name of new Set([...spec[section as keyof typeof NAMESPACE].keys(), ...source.keysAt([section])])) {
      const where = { keyOf: [section, name] };
      const forCodeOnly =
        section === "functions" && (inCode.has(name) || isLibrary(spec) || !own.has(name)) && !offered.has(name);
      const isTool =
        section === "agents" ? offered.has(name) : section !== "toolsets" && section !== "apis" && !forCodeOnly;
      const refused = isTool ? toolNameProblem(name) : undefined;
      if (taken.has(name)) source.report("name-collision", where, `${quote(name)} already names ${taken.get(name)}`);
      else if (refused) source.report("invalid-tool-name", where, refused);
      else if (section === "agents" && name === "user")
        source.report(
          "invalid-name",
          where,
          '"user" is the author of the user\'s messages, so it cannot name an agent',
        );
      else if (!forCodeOnly && !NAME.test(name))
        source.report("invalid-name", where, `${quote(name)} cannot name ${what}: ${NAME_RULE}`);
      taken.set(name, taken.get(name) ?? what);
    }
  }
}

function checkTypeNames(spec: Spec, source: Source): void {
  const { factory, ...own } = moduleNames(spec.name);
  if (factory === "create")
    source.report(
      "invalid-name",
      wholeFile(spec.file),
      "a spec's file name needs a letter or a digit before .agent.yaml",
    );
  const taken = new Map(Object.values(own).map((name) => [name, "one of the module's own types"]));
  for (const { name, file } of spec.imports) taken.set(moduleNames(name).handlers, `the handlers of ${file}`);
  const claim = (generated: string, what: string, where: Where): void => {
    const holder = taken.get(generated);
    if (holder)
      source.report("name-collision", where, `${what} would be ${generated} in TypeScript, which is already ${holder}`);
    else taken.set(generated, what);
  };
  for (const name of spec.functions.keys())
    claim(argsTypeName(name), `the arguments of ${quote(name)}`, { keyOf: ["functions", name] });
  for (const name of spec.types.keys()) {
    const where = { keyOf: ["types", name] };
    if ([...PRIMITIVES, "list", "map"].includes(name))
      source.report("name-collision", where, `${quote(name)} already names a built-in type`);
    else if (!NAME.test(name)) source.report("invalid-name", where, `${quote(name)} cannot name a type: ${NAME_RULE}`);
    else claim(typeName(name), `the type ${quote(name)}`, where);
  }
}

/** One handler may serve several places, if they call it in the same way. */
function checkHandlerNames(spec: Spec, source: Source): void {
  for (const [name, [first, ...others]] of spec.handlers) {
    if (!first) continue;
    const isOwnName = ({ role }: HandlerUse): boolean => role === "function" || role === "custom";
    if (!isOwnName(first) && !NAME.test(name))
      source.report("invalid-name", first.at, `${quote(name)} cannot name a handler: ${NAME_RULE}`);
    for (const use of others.filter((other) => other.role !== first.role && !(isOwnName(other) && isOwnName(first)))) {
      const where = isOwnName(use) ? { keyOf: use.at } : use.at;
      source.report(
        "name-collision",
        where,
        `the handler ${quote(name)} is already ${ROLES[first.role]}, so it cannot also be ${ROLES[use.role]}`,
      );
    }
  }
}
