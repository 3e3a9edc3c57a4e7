import { setTimeout } from "node:timers/promises";
import { functionResponsesOf, type Llm, type LlmResponse, type ModelPart, textOf } from "adk-gen";

const CHART = `import csv, glob, html
rows = list(csv.reader(open(glob.glob("/artifacts/*.csv")[0], encoding="utf-8-sig")))[1:]
top = max(float(amount) for _, amount in rows)
bars = "".join(
    f'<text y="{24 * i + 16}">{html.escape(name)}</text>'
    f'<rect x="70" y="{24 * i + 2}" width="{220 * float(amount) / top}" height="18" fill="teal"/>'
    for i, (name, amount) in enumerate(rows)
)
with open("/artifacts/chart.svg", "w") as chart:
    chart.write(f'<svg xmlns="http://www.w3.org/2000/svg" width="300" height="{24 * len(rows)}">{bars}</svg>')
sum(float(amount) for _, amount in rows)`;

let greetings = 0;

/** Lets the example run with no API key: it charts a CSV of names and amounts, refunds an order, counts, and greets. */
export const standInModel: Llm = {
  name: "stand-in",
  async *generateContent({ contents }, { caller, signal }) {
    const last = /count to (\d+)/i.exec(textOf(caller?.userContent))?.[1];
    if (last) return yield* counting(Number(last), signal);
    const [result] = functionResponsesOf(contents.at(-1));
    const order = /refund (\S+)/i.exec(textOf(caller?.userContent))?.[1];
    let part: ModelPart;
    if (result)
      part = {
        text: String(result.response.result ?? result.response.error ?? `The total is ${result.response.output}.`),
      };
    else if (order) part = { functionCall: { name: "refund", args: { order } } };
    else if (caller?.userContent?.parts.some(({ fileData }) => fileData))
      part = { functionCall: { name: "python", args: { code: CHART } } };
    else
      part = {
        text: `Greeting ${++greetings}. Attach a CSV of names and amounts, or say "refund A7" or "count to 50".`,
      };
    yield { content: { role: "model", parts: [part] } };
  },
};

/** A reply that is slow enough to reload the page in, or to stop. */
async function* counting(last: number, signal: AbortSignal | undefined): AsyncGenerator<LlmResponse> {
  let text = "";
  for (let number = 1; number <= last; number++) {
    yield { content: { role: "model", parts: [{ text: `${number} ` }] }, partial: true };
    text += `${number} `;
    await setTimeout(100, undefined, { signal });
  }
  yield { content: { role: "model", parts: [{ text }] } };
}
