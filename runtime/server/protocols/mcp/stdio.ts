import type { Readable, Writable } from "node:stream";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import type { Runner } from "../../../runner.js";
import { Access } from "../../access/access.js";
import type { ErrorListener } from "../../error-listener.js";
import { Service } from "../../service.js";
import { appServer } from "./app-server.js";
import { ANSWER_WAIT_MS, showsForms } from "./approval.js";
import { LineTransport } from "./line-transport.js";
import { RESULT_BYTES } from "./result-size.js";

export interface StdioOptions {
  readonly runner: Runner;
  readonly userId: string;
  readonly input: Readable;
  readonly output: Writable;
  readonly onError: ErrorListener;
}

/** Serves one client, as the operator. It resolves when the input ends, which cancels the calls under way. */
export async function serveOnStdio({ runner, userId, input, output, onError }: StdioOptions): Promise<void> {
  const service = new Service({ runners: [runner], onError });
  const access = new Access(undefined);
  const transport = new LineTransport(input, output, service.limits);
  const connection = serveStdio(
    ({ era }) => {
      const server = appServer({
        service,
        runner,
        access,
        userId,
        era,
        resultBytes: () => RESULT_BYTES,
        askWithin({ mcpReq }) {
          if (!showsForms(server.getClientCapabilities())) return undefined;
          return async (params, signal) => ({
            answer: await mcpReq.send({ method: "elicitation/create", params }, { signal, timeout: ANSWER_WAIT_MS }),
            access,
          });
        },
      });
      return server;
    },
    { transport },
  );
  await transport.readAll();
  await connection.close();
}
