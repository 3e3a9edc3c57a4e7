import { AdkError, isAdkError, messageOf } from "../core/error.js";
import type { TemporalOptions } from "./options.js";
import type { ClientSdk } from "./sdk.js";

export interface Settings {
  readonly connection: ReturnType<ClientSdk["envconfig"]["toClientOptions"]>["connectionOptions"];
  readonly namespace: string;
  readonly taskQueue: string;
}

export function settingsOf({ envconfig }: ClientSdk, options: TemporalOptions): Settings {
  try {
    const profile = envconfig.loadClientConfigProfile();
    const { address = profile.address, apiKey = profile.apiKey, taskQueue = "adk-gen" } = options;
    const { namespace = profile.namespace || "default" } = options;
    if (!address) throw new AdkError("config", "Temporal's address is not set; give it, or set TEMPORAL_ADDRESS");
    if (taskQueue === "") throw new AdkError("config", "the name of the task queue is empty");
    if (Boolean(profile.tls?.clientCert) !== Boolean(profile.tls?.clientKey))
      throw new AdkError("config", "Temporal's settings need both a client certificate and its key, or neither");
    // An empty key would turn TLS on.
    const { apiKey: _, ...rest } = profile;
    const { connectionOptions } = envconfig.toClientOptions({ ...rest, address, ...(apiKey && { apiKey }) });
    return { connection: connectionOptions, namespace, taskQueue };
  } catch (error) {
    if (isAdkError(error)) throw error;
    // The further lines of a syntax error quote the file, which may hold a key.
    throw new AdkError("config", `cannot read Temporal's settings: ${messageOf(error).split("\n")[0]}`);
  }
}
