// A bundler accepts the import of an absent package only where the import is dynamic and stands in a `try` block.
// The import then fails, or, in the webpack build of Next.js, gives an empty module.

import type * as OpenTelemetry from "@opentelemetry/api";
import { AdkError } from "../core/error.js";

export async function importPg(): Promise<typeof import("pg")["default"]> {
  try {
    const { default: pg } = await import(/* turbopackOptional: true */ "pg");
    if (pg?.Pool) return pg;
  } catch (error) {
    if (!isMissing("pg", error)) throw error;
  }
  throw notInstalled("pg", "A PostgreSQL store");
}

export interface AnthropicSdk {
  readonly Anthropic: typeof import("@anthropic-ai/sdk").Anthropic;
  readonly transformJSONSchema: typeof import("@anthropic-ai/sdk/lib/transform-json-schema").transformJSONSchema;
}

export async function importAnthropic(): Promise<AnthropicSdk> {
  try {
    const { Anthropic } = await import(/* turbopackOptional: true */ "@anthropic-ai/sdk");
    const { transformJSONSchema } = await import(
      /* turbopackOptional: true */ "@anthropic-ai/sdk/lib/transform-json-schema"
    );
    if (Anthropic) return { Anthropic, transformJSONSchema };
  } catch (error) {
    if (!isMissing("@anthropic-ai/sdk", error)) throw error;
  }
  throw notInstalled("@anthropic-ai/sdk", "an Anthropic model");
}

export async function importOpenTelemetry(): Promise<typeof OpenTelemetry> {
  try {
    const api = await import(/* turbopackOptional: true */ "@opentelemetry/api");
    if (api.trace) return api;
  } catch (error) {
    if (!isMissing("@opentelemetry/api", error)) throw error;
  }
  throw notInstalled("@opentelemetry/api", "tracing");
}

export function isMissing(peer: string, error: unknown): boolean {
  const { code = "", message } = error as NodeJS.ErrnoException;
  return code.endsWith("MODULE_NOT_FOUND") && message.includes(`'${peer}'`);
}

export function notInstalled(peer: string, purpose: string): AdkError {
  return new AdkError("config", `${purpose} needs a package that is not installed; run "npm install ${peer}"`);
}
