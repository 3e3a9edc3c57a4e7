import { DefaultLogger, Runtime } from "@temporalio/worker";
import { postgresStore, Runner } from "adk-gen";
import { startWorker } from "adk-gen/temporal";
import { slowAgent } from "../durable/slow-agent.js";
import { serveMeasurements } from "../measure.js";

Runtime.install({ logger: new DefaultLogger("ERROR"), shutdownSignals: [] });
const [url = "", address, taskQueue, slots] = process.argv.slice(2);
const runner = new Runner({ appName: "bench", agent: slowAgent(), store: await postgresStore(url) });
const worker = await startWorker({
  runners: [runner],
  address,
  taskQueue,
  slots: Number(slots),
  onError: console.error,
});
serveMeasurements(async () => {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
});
await worker.stopped;
