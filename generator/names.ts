import { pascalCase } from "../runtime/values/names.js";

// The names of the generated files, and of what a generated module exports.

export const SPEC_FILE = /\.agent\.ya?ml$/;

export function stemOf(specPath: string): string {
  return specPath.replace(/^.*[/\\]/, "").replace(SPEC_FILE, "");
}

export function handlersPathOf(specPath: string): string {
  return specPath.replace(SPEC_FILE, ".handlers.ts");
}

export function typeName(name: string): string {
  const pascal = pascalCase(name).replace(/\P{ID_Continue}/gu, "");
  return /^\p{ID_Start}/u.test(pascal) ? pascal : `_${pascal}`;
}

export function argsTypeName(functionName: string): string {
  return typeName(`${functionName}_args`);
}

export interface ModuleNames {
  readonly factory: string;
  readonly handlers: string;
  readonly state: string;
  readonly output: string;
  readonly agentName: string;
}

export function moduleNames(stem: string): ModuleNames {
  return {
    factory: `create${typeName(stem).replace(/^_/, "")}`,
    handlers: typeName(`${stem}_handlers`),
    state: typeName(`${stem}_state`),
    output: typeName(`${stem}_output`),
    agentName: typeName(`${stem}_agent_name`),
  };
}
