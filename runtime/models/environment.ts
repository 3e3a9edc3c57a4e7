// What a provider's model takes from the environment. No SDK is needed, so a server can check this when it starts.

import { AdkError } from "../core/error.js";
import type { Endpoint } from "./adapter.js";
import { addressProblem, declarationProblem } from "./declaration-problems.js";
import { keyVariablesOf, type ModelDeclaration } from "./reference.js";

type Lookup = Pick<Endpoint, "declaration" | "variable">;

const OLLAMA_PORT = "11434";

/** The model's address and key. It throws if the model cannot be called as things stand. */
export function readEnvironment(model: string, lookup: Lookup): Pick<Endpoint, "address" | "key"> {
  const flaw = declarationProblem(lookup.declaration);
  if (flaw) throw uncallable(model, flaw);
  return { address: readAddress(model, lookup), key: readKey(model, lookup) };
}

export function isOnVertex({ declaration, variable }: Lookup): boolean {
  const flag = variable("GOOGLE_GENAI_USE_ENTERPRISE") ?? variable("GOOGLE_GENAI_USE_VERTEXAI");
  return declaration.provider === "gemini" && declaration.baseUrl === undefined && flag?.toLowerCase() === "true";
}

/** `OLLAMA_HOST` may be a bare host, a host and a port, or a URL. What is none of them is returned as it is. */
export function ollamaAddress(host = "127.0.0.1"): string {
  const hasScheme = host.includes("://");
  const url = URL.parse(hasScheme ? host : `http://${host.replace(/^:/, "127.0.0.1:")}`);
  if (!url) return host;
  if (!hasScheme && !/:\d+(\/|$)/.test(host)) url.port = OLLAMA_PORT;
  return `${url.href.replace(/\/(v1\/?)?$/, "")}/v1`;
}

function readAddress(model: string, lookup: Lookup): string | undefined {
  const { declaration, variable } = lookup;
  if (declaration.baseUrl !== undefined) return declaration.baseUrl;
  const name = addressVariables(declaration, isOnVertex(lookup)).find((one) => variable(one) !== undefined);
  const value = name && variable(name);
  const address = declaration.provider === "ollama" ? ollamaAddress(value) : value;
  const flaw = address && addressProblem(address, name);
  if (flaw) throw uncallable(model, flaw);
  return address;
}

function addressVariables({ provider }: ModelDeclaration, onVertex: boolean): readonly string[] {
  return {
    openai: ["OPENAI_BASE_URL"],
    gemini: [onVertex ? "GOOGLE_VERTEX_BASE_URL" : "GOOGLE_GEMINI_BASE_URL"],
    anthropic: ["ANTHROPIC_BASE_URL"],
    ollama: ["OLLAMA_BASE_URL", "OLLAMA_HOST"],
  }[provider];
}

function readKey(model: string, lookup: Lookup): string | undefined {
  const { declaration, variable } = lookup;
  const hasUsualKey = declaration.apiKeyEnv === undefined;
  const takesProject = hasUsualKey && isOnVertex(lookup);
  if (takesProject && variable("GOOGLE_CLOUD_PROJECT")) return undefined;
  const names = keyVariablesOf(declaration);
  const key = names.map(variable).find((value) => value !== undefined);
  if (key === undefined && takesProject) {
    const cure = "set GOOGLE_CLOUD_PROJECT or GOOGLE_API_KEY";
    throw new AdkError("config", `Gemini on Vertex needs a project or a key; ${cure}`);
  }
  if (key === undefined && names.length > 0 && !(hasUsualKey && declaration.provider === "ollama"))
    throw new AdkError("config", `the model ${model} needs a key; set ${names.join(" or ")}`);
  // Left to `fetch`, such a key would be quoted in the error.
  if (key !== undefined && /[^ -~]/.test(key))
    throw new AdkError("config", `the key in ${names.join(" or ")} holds characters that no key has`);
  return key;
}

function uncallable(model: string, flaw: string): AdkError {
  return new AdkError("config", `the model ${model} cannot be called: ${flaw}`);
}
