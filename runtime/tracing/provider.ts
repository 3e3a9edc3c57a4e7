import { messageOf } from "../core/error.js";
import { importOpenTelemetry } from "../machine/optional-peer.js";
import type { Spans } from "./spans.js";

/** Where every 1.x copy of `@opentelemetry/api` keeps what the process has registered. */
const REGISTRY = Symbol.for("opentelemetry.js.api.1");

let loading: Promise<Spans | undefined> | undefined;

/** The spans of a run that begins now. While the process has no tracer provider, nothing is loaded. */
export async function currentSpans(): Promise<Spans | undefined> {
  if (!Reflect.get(globalThis, REGISTRY)?.trace) return undefined;
  loading ??= load();
  return loading;
}

/** Some other library may have registered the provider, so a missing peer must not fail the run. */
async function load(): Promise<Spans | undefined> {
  try {
    const [api, { Spans }] = await Promise.all([importOpenTelemetry(), import("./spans.js")]);
    return new Spans(api);
  } catch (error) {
    process.emitWarning(`adk-gen records no spans: ${messageOf(error)}`);
    return undefined;
  }
}
