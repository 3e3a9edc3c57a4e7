import { symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { packageFile } from "../../runtime/machine/package-file.js";
import { scratchProject } from "../support/scratch.js";

// Each program is compiled against the built package. An `@ts-expect-error` with no error fails too.

const SAME = `type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
declare function typeOf<A>(value: A): { is<B>(...proof: Same<A, B> extends true ? [] : [never]): true };
`;

test("an application's Locals, with a required key, types every context, and the package's own types still compile", () => {
  const project = scratchProject({
    "app.ts": `import { functionTool, type Hooks, oneShotExecutor, Runner, toolset } from "adk-gen";
import { createHandler } from "adk-gen/server";
${SAME}
declare module "adk-gen" {
  interface Locals { db: Map<string, number>; token?: string }
}
functionTool({
  name: "t",
  approval: (_, ctx) => typeOf(ctx.locals.token).is<string | undefined>(),
  execute: (_, ctx) => typeOf(ctx.locals.db).is<Map<string, number>>(),
});
toolset({ name: "s", tools: [], select: (ctx) => [...ctx.locals.db.keys()] });
// @ts-expect-error
export const hooks: Hooks = { beforeAgent: [(ctx) => void ctx.locals.other] };

declare const runner: Runner;
const turn = { userId: "u", sessionId: "s", message: "Hi" };
const locals = { db: new Map<string, number>() };
runner.ask({ ...turn, locals });
// @ts-expect-error
runner.ask(turn);
// @ts-expect-error
createHandler({ runners: [runner], authenticate: () => ({ userId: "u", scopes: [] }) });
// @ts-expect-error
runner.ask({ ...turn, locals: { token: "t" } });
// @ts-expect-error
oneShotExecutor().execute({ code: "", locals: { db: 1 } });
createHandler({ runners: [runner], authenticate: () => ({ userId: "u", scopes: [], locals }) });
// @ts-expect-error
createHandler({ runners: [runner], authenticate: () => ({ userId: "u", scopes: [], locals: { db: 1 } }) });
createHandler({ runners: [runner], locals: () => locals });
createHandler({ runners: [runner], token: "t", locals: () => locals, authenticate: (request) => ({ userId: request.url, scopes: [] }) });
createHandler({ runners: [runner], authenticate: async (request) => (request.url ? { userId: "u", scopes: [], locals } : null) });
// @ts-expect-error
createHandler({ runners: [runner] });
// @ts-expect-error
createHandler({ runners: [runner], token: "t", authenticate: () => ({ userId: "u", scopes: [], locals }) });
`,
  });
  expect(project.tsc()).toMatchObject({ status: 0, stdout: "" });
});

test("a Standard Schema types the arguments, the result and the output", () => {
  const project = scratchProject({
    "app.ts": `import { toStandardJsonSchema } from "@valibot/to-json-schema";
import { functionTool, type JsonObject, type JsonSchema, modelAgent, Runner, scriptedModel, type ToolContext } from "adk-gen";
import { type } from "arktype";
import * as v from "valibot";
import { z } from "zod";
${SAME}
const zod = z.object({ at: z.string().transform((text) => new Date(text)), n: z.number().default(1) });
const valibot = toStandardJsonSchema(v.object({ at: v.pipe(v.string(), v.toDate()), n: v.optional(v.number(), 1) }));
const ark = type({ at: "string.date.parse", n: "number = 1" });
type Parsed = { at: Date; n: number };

functionTool({ name: "t", parameters: zod, approval: (args) => typeOf(args).is<Parsed>(), execute: (args) => typeOf(args).is<Parsed>() });
functionTool({ name: "t", parameters: valibot, execute: (args) => typeOf(args).is<Parsed>() });
functionTool({ name: "t", parameters: ark, execute: (args) => typeOf(args).is<Parsed>() });
functionTool({ name: "t", parameters: zod, execute: ({ n }, ctx: ToolContext<{ a: number }>) => typeOf(n).is<number>() && ctx.state.get("a") });
// @ts-expect-error
functionTool({ name: "t", parameters: zod, execute: (args: { at: string }) => args.at });
// @ts-expect-error
functionTool({ name: "t", parameters: v.object({}), execute() {} });

functionTool({ name: "t", response: zod, execute: async () => ({ at: "2030-01-31" }) });
functionTool({ name: "t", response: z.object({ kind: z.enum(["a", "b"]) }), execute: async () => ({ kind: "a" }) });
functionTool({ name: "t", parameters: zod, response: z.object({ rows: z.array(z.object({ kind: z.literal("a") })) }), execute: ({ n }) => ({ rows: n > 1 ? [{ kind: "a" }] : [] }) });
functionTool({ name: "t", response: z.array(z.number()), execute: () => [1, 2] });
functionTool({ name: "t", response: z.object({ ids: z.array(z.number()) }), execute: async () => ({ ids: [1, 2] }) });
functionTool({ name: "t", execute: async (args) => (args.a ? { a: [1] } : args.b ? "b" : undefined) });
// @ts-expect-error
functionTool({ name: "t", response: zod, execute: () => ({ at: new Date() }) });
// @ts-expect-error
functionTool({ name: "t", response: ark, execute: () => ({ n: 1 }) });

functionTool({ name: "t", execute: (): unknown => 1 });
functionTool({ name: "t", response: z.unknown(), async execute() {} });

declare const json: JsonSchema;
functionTool<{ id: string }>({ name: "t", parameters: json, response: json, execute: ({ id }) => typeOf(id).is<string>() });
functionTool({ name: "t", parameters: json, execute: (args: { id: string }) => args.id });
functionTool({ name: "t", parameters: { type: "object" }, execute: (args) => typeOf(args).is<JsonObject>() });
// @ts-expect-error
functionTool({ name: "t", parameters: { type: "thing" }, execute() {} });

const common = { name: "a", model: scriptedModel({}), instruction: "" };
const turn = { userId: "u", sessionId: "s", message: "Hi" };
typeOf((await new Runner({ appName: "a", agent: modelAgent({ ...common, output: zod }) }).ask(turn)).output).is<Parsed | undefined>();
typeOf((await new Runner({ appName: "a", agent: modelAgent({ ...common, output: ark }) }).ask(turn)).output).is<Parsed | undefined>();
typeOf((await new Runner({ appName: "a", agent: modelAgent<number>({ ...common, output: json }) }).ask(turn)).output).is<number | undefined>();
// @ts-expect-error
modelAgent<string>({ ...common, output: valibot });
`,
  });
  for (const name of ["zod", "valibot", "@valibot", "arktype"])
    symlinkSync(packageFile(`node_modules/${name}`), project.path(`node_modules/${name}`));
  project.edit("tsconfig.json", '"strict"', '"skipLibCheck":true,"strict"');
  expect(project.tsc()).toMatchObject({ status: 0, stdout: "" });
});
