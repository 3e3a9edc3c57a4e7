import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout } from "node:timers/promises";

/** Some 10,000 characters a second, which is faster than hosted models write. */
const PIECE_LENGTH = 40;
const PIECE_MS = 4;

export const LAST_WORD = "Finished";

function repeated(length: number, piece: (index: number) => string, opening = "", closing = ""): string {
  const ending = `${closing}\n\n${LAST_WORD}`;
  let text = opening;
  for (let index = 0; text.length + piece(index).length + ending.length <= length; index++) text += piece(index);
  return text + ending.padStart(length - text.length, "\n");
}

const section = (index: number): string => `## Region ${index}

Sales in **region ${index}** rose by *4%*, as \`totals.csv\` and [the report](https://example.com/${index}) show.

- North: 12 orders
- South: 30 orders

| Month | Total |
| --- | --: |
| May | ${index} |

\`\`\`python
print(sum(row["total"] for row in rows[:${index}]))
\`\`\`

`;

/** Each is the answer to the message that names it. */
export const REPLIES = {
  short: repeated(4000, section),
  sections: repeated(40_000, section),
  table: repeated(40_000, (n) => `| ${n} | **Region ${n}** | 1,200.50 | open |\n`, "| # | A | B | C |\n|-|-|-|-|\n"),
  list: repeated(40_000, (n) => `${n + 1}. **Region ${n}** rose by *4%* in \`May\`\n`),
  code: repeated(40_000, (n) => `total_${n} = sum(row["total"] for row in rows)\n`, "```python\n", "```"),
} as const;

/** A provider on loopback that speaks OpenAI's chat protocol. */
export async function startStreamingModel(): Promise<{ url: string } & Disposable> {
  const server = createServer(async (request, response) => {
    const { messages } = JSON.parse(Buffer.concat(await request.toArray()).toString());
    const text = Object.entries(REPLIES).find(([name]) => JSON.stringify(messages.at(-1)).includes(name))?.[1];
    if (text === undefined) return void response.writeHead(400).end("the message names no reply");
    const send = (delta: object, finish_reason: string | null): boolean =>
      response.write(`data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason }] })}\n\n`);
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (let start = 0; start < text.length; start += PIECE_LENGTH) {
      send({ content: text.slice(start, start + PIECE_LENGTH) }, null);
      await setTimeout(PIECE_MS);
    }
    send({}, "stop");
    response.end("data: [DONE]\n\n");
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    [Symbol.dispose]: () => server.close().closeAllConnections(),
  };
}
