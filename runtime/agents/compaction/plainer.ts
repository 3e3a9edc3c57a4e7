import type { Asides } from "./asides.js";
import { shrink } from "./shrink.js";
import type { Trial } from "./trial.js";

const LEFT_OUT = "[Earlier messages are left out here, since the model's provider refused them.]";
/** A lighter history fits any model, so its size is not why it was refused. */
const LEAST_SUSPECT_WEIGHT = 4096;

/**
 * The histories to try when a provider refuses one and does not say why, with the least lost first. Each of them still
 * names every call of the current turn, so that the model does not make one again unawares.
 */
export async function* plainerTrials(start: Trial, asides: Asides): AsyncGenerator<Trial, undefined> {
  const tried = [start];
  for await (const trial of candidates(start, asides)) {
    if (tried.some((earlier) => earlier.readsAs(trial))) continue;
    tried.push(trial);
    yield trial;
  }
}

async function* candidates(start: Trial, asides: Asides): AsyncGenerator<Trial> {
  const { messages, request } = start;
  const reply = messages.findLastIndex(({ content }) => content.role === "model");
  // The likeliest cause is what has come since the model last took the history.
  const [all, latest, unseen] = [start.range(0), start.range(start.partingBefore(reply)), start.range(reply + 1)];
  yield start.with({ kind: "flatten", ...latest });
  yield start.with({ kind: "flatten", ...all });
  if (start.weight > LEAST_SUSPECT_WEIGHT) yield await shrink(start, start.weight / 4, asides);
  yield start.with({ kind: "withhold", ...unseen });

  const asked = messages.findLastIndex(({ content }, index) => index < reply && content.role === "user");
  for (const { from } of [start.range(start.partingBefore(asked)), all]) {
    yield start
      .with({ kind: "replace", from, before: request, text: LEFT_OUT })
      .with({ kind: "withhold", ...all, from: request })
      .with({ kind: "flatten", ...all, from });
  }
}
