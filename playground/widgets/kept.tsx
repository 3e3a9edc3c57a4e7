import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";

/** Draws again only when an input changes, so that a list which grows costs little more than its new part. */
export function Kept({
  inputs,
  draw,
}: {
  inputs: readonly unknown[];
  draw: () => ComponentChildren;
}): ComponentChildren {
  return useMemo(draw, inputs);
}
