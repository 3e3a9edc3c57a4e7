import { messageOf } from "../core/error.js";
import type { Spans } from "./spans.js";

/** Where every 1.x copy of `@opentelemetry/api` keeps what the process has registered. */
const REGISTRY = Symbol.for("opentelemetry.js.api.1");

/** Set while the process has a tracer provider. With tracing off, a step pays for one look at this. */
export let spans: Spans | undefined;

let loading: Promise<Spans | undefined> | undefined;

/** Brings `spans` up to date as a run begins. With no provider it loads nothing, and there is nothing to await. */
export function followProvider(): Promise<void> | undefined {
  if (!Reflect.get(globalThis, REGISTRY)?.trace) {
    spans = undefined;
    return undefined;
  }
  loading ??= load();
  return loading.then((loaded) => {
    spans = loaded;
  });
}

/** Some other library may have registered the provider, so a missing peer must not fail the run. */
async function load(): Promise<Spans | undefined> {
  try {
    const [api, { Spans }] = await Promise.all([import("@opentelemetry/api"), import("./spans.js")]);
    return new Spans(api);
  } catch (error) {
    process.emitWarning(`adk-gen records no spans; run "npm install @opentelemetry/api" (${messageOf(error)})`);
    return undefined;
  }
}
