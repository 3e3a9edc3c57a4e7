import type { AppDeclaration, EnvValue, NamedModelDeclaration } from "../runtime/app/declaration.js";
import { modelChain } from "../runtime/app/named-models.js";
import { messageOf } from "../runtime/core/error.js";
import { addressProblem } from "../runtime/models/declaration-problems.js";
import { readEnvironment } from "../runtime/models/environment.js";
import { readVariable } from "../runtime/models/provider-model.js";
import { getOwn } from "../runtime/values/json.js";
import { notice } from "./terminal/text.js";

const variable = (name: string): string | undefined => readVariable(name, {});

/**
 * Names each model and fallback that the environment leaves unusable. That is no error, since the runs that need none
 * of them work. An `override` stands in for every agent's model.
 */
export function warnOfModels(apps: readonly { declaration: AppDeclaration }[], override: string | undefined): void {
  const problems = apps.flatMap(({ declaration: { agents, models } }) =>
    Object.values(agents)
      .flatMap((agent) => (agent.kind === "model" ? [override ?? agent.model] : []))
      .flatMap((model) => [...modelChain(model, (name) => getOwn(models, name))])
      .flatMap(([key, declared]) => problemWith(key, declared) ?? []),
  );
  for (const problem of new Set(problems)) notice(`warning: ${problem}`);
}

function problemWith(key: string, declared: NamedModelDeclaration): string | undefined {
  const read = (value: EnvValue): string => {
    if (typeof value === "string") return value;
    const found = variable(value.fromEnv) ?? value.default;
    if (found !== undefined) return found;
    throw new Error(`the model "${key}" needs the environment variable ${value.fromEnv}, which is not set`);
  };
  try {
    const name = read(declared.name);
    const baseUrl = declared.baseUrl && read(declared.baseUrl);
    const flaw = typeof declared.baseUrl === "object" && addressProblem(baseUrl ?? "", declared.baseUrl.fromEnv);
    if (flaw) return `the model "${key}" cannot be called: ${flaw}`;
    const headers = Object.fromEntries(
      Object.entries(declared.headers ?? {}).map(([one, value]) => [one, read(value)]),
    );
    readEnvironment(`${declared.provider}/${name}`, { declaration: { ...declared, name, baseUrl, headers }, variable });
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}
