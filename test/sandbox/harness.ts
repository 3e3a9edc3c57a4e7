import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, expect } from "vitest";
import type { ToolContext } from "../../runtime/core/context.js";
import type { Json, JsonObject } from "../../runtime/core/json.js";
import { realPath } from "../../runtime/machine/host-path.js";
import {
  javascriptTool,
  type PythonToolOptions,
  pythonTool,
  type SandboxResult,
  type SandboxTool,
} from "../../runtime/sandbox/tool.js";

export interface TestSandbox {
  readonly tool: SandboxTool;
  run(code: string, args?: JsonObject, ctx?: Partial<ToolContext>): Promise<SandboxResult>;
  /** The output of code that must succeed. */
  value(code: string, ctx?: Partial<ToolContext>): Promise<Json>;
  /** The last line of stderr that is no JavaScript frame, from code that must fail. */
  failure(code: string, ctx?: Partial<ToolContext>): Promise<string>;
}

// Closing only at the end lets the tests of one file share their workers.
const cleanups: (() => unknown)[] = [];
afterAll(async () => {
  for (const cleanup of cleanups.reverse()) await cleanup();
});

export function contextWith(overrides: Partial<ToolContext> = {}): ToolContext {
  return {
    invocationId: "i1",
    agentName: "agent",
    appName: "app",
    userId: "user",
    sessionId: "session",
    userContent: { role: "user", parts: [] },
    scopes: undefined,
    signal: new AbortController().signal,
    functionCallId: "c1",
    ...overrides,
  } as ToolContext;
}

export function sandboxWith(options: Partial<PythonToolOptions> = {}): TestSandbox {
  const tool = (options.engine === "quickjs" ? javascriptTool : pythonTool)({ name: "python", ...options });
  cleanups.push(() => tool.close());
  const run: TestSandbox["run"] = (code, args, ctx) => tool.execute({ code, ...args }, contextWith(ctx));
  return {
    tool,
    run,
    async value(code, ctx) {
      const { status, stderr, output } = await run(code, {}, ctx);
      expect(status, stderr).toBe("success");
      return output;
    },
    async failure(code, ctx) {
      const { status, stderr } = await run(code, {}, ctx);
      expect(status, code).toBe("failed");
      return (
        stderr
          .trimEnd()
          .split("\n")
          .findLast((line) => !line.startsWith("    at ")) ?? ""
      );
    },
  };
}

export function folderWith(files: Readonly<Record<string, string>> = {}): string {
  const folder = realPath(mkdtempSync(join(tmpdir(), "adk-gen-")));
  cleanups.push(() => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  return folder;
}
