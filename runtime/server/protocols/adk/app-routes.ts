import { ownVersion } from "../../../machine/package-file.js";
import type { Runner } from "../../../runner.js";
import { type Route, route } from "../../protocol.js";

export const appRoutes: readonly Route[] = [
  // A load balancer's probe has no credential, and names the replica by its address.
  { method: "GET", path: "/health", open: true, answer: () => Response.json({ status: "ok" }) },

  route("GET", "/version", ({ http }) => http.json({ version: ownVersion(), language: "typescript" })),

  route("GET", "/list-apps", ({ http, service }) => {
    const runners = service.runners();
    const detailed = /^(|1|true|yes|on)$/i.test(http.req.query("detailed") ?? "false");
    return http.json(detailed ? { apps: runners.map(infoOf) } : runners.map(({ appName }) => appName));
  }),

  route("GET", "/apps/:app/app-info", (exchange) =>
    exchange.http.json(infoOf(exchange.service.runnerNamed(exchange.param("app")))),
  ),
];

function infoOf({ appName, agent }: Runner): object {
  return {
    name: appName,
    rootAgentName: agent.name,
    description: agent.description,
    language: "yaml",
    isComputerUse: false,
  };
}
