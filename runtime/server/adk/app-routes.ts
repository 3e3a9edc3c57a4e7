import { readFileSync } from "node:fs";
import { packageFile } from "../../package-file.js";
import type { Runner } from "../../runner.js";
import { type Routes, runnerNamed, type Service } from "../exchange.js";

export function addAppRoutes(routes: Routes, service: Service): void {
  let version: string | undefined;
  routes.get("/version", (exchange) => {
    version ??= JSON.parse(readFileSync(packageFile("package.json"), "utf8")).version;
    return exchange.json({ version, language: "typescript" });
  });

  routes.get("/list-apps", (exchange) => {
    const runners = service.runners();
    const detailed = /^(|1|true|yes|on)$/i.test(exchange.req.query("detailed") ?? "false");
    return exchange.json(detailed ? { apps: runners.map(infoOf) } : runners.map(({ appName }) => appName));
  });

  routes.get("/apps/:app/app-info", (exchange) =>
    exchange.json(infoOf(runnerNamed(exchange.req.param("app"), service))),
  );
}

function infoOf({ appName, agent }: Runner): object {
  return {
    name: appName,
    rootAgentName: agent.name,
    description: agent.description,
    language: "yaml",
    isComputerUse: false,
  };
}
