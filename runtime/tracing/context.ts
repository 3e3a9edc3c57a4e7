import type { Spans } from "./spans.js";

/** Where a traced call's context holds its `Spans`. Registered, since a tool may come from another copy of adk-gen. */
export const SPANS: unique symbol = Symbol.for("adk-gen.spans");

export function spansOf(ctx: object): Spans | undefined {
  return Reflect.get(ctx, SPANS);
}
