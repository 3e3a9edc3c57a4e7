import type { Trial } from "./trial.js";

const LEFT_OUT = "[The earlier conversation is left out here, since the model's provider refused it.]";

/**
 * The histories to try when a provider refuses a request and does not say which part is at fault, with the least
 * lost first. The likeliest cause is what has come since the model last replied. Each of them still names every call
 * of the current turn, so that the model does not make one again unawares.
 */
export function plainerTrials(start: Trial): Trial[] {
  const { messages, request } = start;
  const lastReply = start.partingBefore(messages.findLastIndex(({ content }) => content.role === "model"));
  const hasReplied = messages.some(({ content }) => content.role === "model");
  const [all, latest, unseen] = [start.range(0), start.range(lastReply), start.range(hasReplied ? lastReply + 1 : 0)];
  const blank = { kind: "shorten", bytes: 0 } as const;
  const trials = [
    start.with({ kind: "flatten", ...latest }),
    start.with({ ...blank, ...unseen }).with({ kind: "flatten", ...latest }),
    start.with({ kind: "flatten", ...all }),
    start
      .with({ kind: "replace", from: all.from, before: request, text: LEFT_OUT })
      .with({ ...blank, ...all, from: request })
      .with({ kind: "flatten", ...all }),
  ];
  const tried = [start];
  for (const trial of trials) if (!tried.some((earlier) => earlier.readsAs(trial))) tried.push(trial);
  return tried.slice(1);
}
