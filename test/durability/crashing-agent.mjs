// Takes turns and approves their calls until it is killed. It prints each event that it is given.
import { appendFileSync, writeSync } from "node:fs";
import { functionTool, modelAgent, postgresStore, Runner, sqliteStore } from "adk-gen";

const [address, ledger, killAtText] = process.argv.slice(2);
let points = 0;
/** Dies at the chosen point, or a moment after it, wherever the process has got to by then. */
function point() {
  if (++points !== Number.parseInt(killAtText, 10)) return;
  const die = () => process.kill(process.pid, "SIGKILL");
  if (killAtText.endsWith("now")) die();
  else if (killAtText.endsWith("tick")) setImmediate(die);
  else setTimeout(die, 1);
}

const pay = functionTool({
  name: "pay",
  approval: "always",
  execute(_, { functionCallId }) {
    point();
    appendFileSync(ledger, `${functionCallId}\n`);
    point();
    return { paid: true };
  },
});
const model = {
  name: "m",
  async *generateContent({ contents }) {
    point();
    const call = { functionCall: { name: "pay" } };
    yield { content: { role: "model", parts: contents.at(-1).role === "tool" ? [{ text: "Paid." }] : [call, call] } };
  },
};
const store = await (address.startsWith("postgres") ? postgresStore : sqliteStore)(address);
const runner = new Runner({
  appName: "app",
  agent: modelAgent({ name: "a", model, instruction: "", tools: [pay] }),
  store,
});

for (let pending = []; ; ) {
  const input = pending.length > 0 ? { approvals: [{ id: pending[0], approved: true }] } : { message: "Pay" };
  point();
  for await (const event of runner.run({ userId: "u", sessionId: "s", ...input })) {
    writeSync(1, `${event.id}\n`);
    point();
    pending = Object.keys(event.actions.requestedToolConfirmations ?? {});
  }
}
