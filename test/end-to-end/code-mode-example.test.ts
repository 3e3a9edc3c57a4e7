import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { packageFile } from "../../runtime/machine/package-file.js";
import { CLI, jsonLines, scratchProject } from "../support/scratch.js";
import { startServer } from "../support/server-process.js";

const SPEC = "spec/refunds.agent.yaml";

test.each(["python", "javascript"])(
  "the example's %s script is killed while it waits, and other processes finish it with each refund made once",
  async (language) => {
    const paths = [SPEC, "spec/refunds.handlers.ts"];
    const project = scratchProject(Object.fromEntries(paths.map((path) => [path, readFileSync(packageFile(path))])));
    // The ledger lies outside the store, so it would show a refund that a lost process had made.
    const ledger = 'process.getBuiltinModule("node:fs").appendFileSync("ledger", order_id + " ");';
    project.edit("spec/refunds.handlers.ts", "state.update(", `${ledger} state.update(`);
    const { script } = parse(project.read(SPEC)).tests.find(({ script }) => script.clerk[0].call === language);
    project.write({ "script.yaml": JSON.stringify(script) });
    project.build();
    const options = ["--script", "script.yaml", "--store", "sessions.db"];

    const server = await startServer(process.execPath, [CLI, "serve", ...options], project.path("."));
    await server.send("POST", "/apps/refunds/users/local/sessions/s", {});
    const newMessage = { role: "user", parts: [{ text: "Refund the returns." }] };
    const { body } = await server.send("POST", "/run", {
      appName: "refunds",
      userId: "local",
      sessionId: "s",
      newMessage,
    });
    await server[Symbol.asyncDispose]();
    expect(project.read("ledger")).toBe("A-1 ");

    const approve = ({ actions }) => {
      const [id] = Object.keys(actions.requestedToolConfirmations);
      return jsonLines(project.adk(["run", SPEC, ...options, "--session", "s", "--approve", id, "--json"]).stdout).at(
        -1,
      );
    };
    const { output, stdout } = JSON.parse(approve(approve(JSON.parse(body).at(-1))).content.parts[0].text);
    const orders = ["A-1", "A-2", "A-3", "A-4", "A-5"];
    expect(output).toEqual({ receipts: orders.map((id) => `R-${id}`), denied: [] });
    expect(stdout).toBe(orders.map((id) => `Refunding ${id}\n`).join(""));
    expect(project.read("ledger")).toBe(`${orders.join(" ")} `);
  },
  60_000,
);
