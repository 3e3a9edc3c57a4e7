// These imports stand apart from the other optional peers', so that a bundler meets them only in `adk-gen/temporal`.

import { isMissing, notInstalled } from "../machine/optional-peer.js";

const CLIENT_PACKAGES = ["@temporalio/client", "@temporalio/envconfig"];
export const TEMPORAL_PACKAGES = [...CLIENT_PACKAGES, "@temporalio/activity", "@temporalio/worker"];

export interface ClientSdk {
  readonly client: typeof import("@temporalio/client");
  readonly envconfig: typeof import("@temporalio/envconfig");
}

export interface WorkerSdk extends ClientSdk {
  readonly activity: typeof import("@temporalio/activity");
  readonly worker: typeof import("@temporalio/worker");
}

export async function importClientSdk(): Promise<ClientSdk> {
  try {
    const client = await import(/* turbopackOptional: true */ "@temporalio/client");
    const envconfig = await import(/* turbopackOptional: true */ "@temporalio/envconfig");
    if (client.Client && "toClientOptions" in envconfig) return { client, envconfig };
  } catch (error) {
    if (!CLIENT_PACKAGES.some((peer) => isMissing(peer, error))) throw error;
  }
  throw notInstalled(CLIENT_PACKAGES.join(" "), "a queue on Temporal");
}

export async function importWorkerSdk(): Promise<WorkerSdk> {
  try {
    const worker = await import(/* turbopackOptional: true */ "@temporalio/worker");
    const activity = await import(/* turbopackOptional: true */ "@temporalio/activity");
    const client = await import(/* turbopackOptional: true */ "@temporalio/client");
    const envconfig = await import(/* turbopackOptional: true */ "@temporalio/envconfig");
    if (worker.Worker) return { worker, activity, client, envconfig };
  } catch (error) {
    if (!TEMPORAL_PACKAGES.some((peer) => isMissing(peer, error))) throw error;
  }
  throw notInstalled(TEMPORAL_PACKAGES.join(" "), "a Temporal worker");
}
