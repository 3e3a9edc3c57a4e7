import { readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { packageFile } from "../../runtime/machine/package-file.js";
import { bedrock } from "../support/ai-sdk/bedrock.js";
import { events, json, loopback } from "../support/loopback.js";
import { GUIDES, PAGES, read, samplesOf } from "../support/manual.js";
import { CLI, scratchProject } from "../support/scratch.js";

// The README is checked below, and `guides.test.ts` follows the guides step by step.
const SAMPLES = PAGES.filter((page) => page !== "README.md" && !GUIDES.includes(page)).flatMap(samplesOf);
const inLanguage = (...languages) => SAMPLES.filter(({ language }) => languages.includes(language));

function projectWithExamples() {
  const paths = readdirSync(packageFile("spec"), { recursive: true, withFileTypes: true }).flatMap((entry) =>
    entry.isFile() ? join(entry.parentPath, entry.name) : [],
  );
  const project = scratchProject(
    Object.fromEntries(paths.map((path) => [path.slice(packageFile(".").length + 1), readFileSync(path)])),
  );
  for (const name of ["vitest", "@ag-ui", "express", "hono", "@opentelemetry", "@ai-sdk", "@temporalio", "zod"])
    symlinkSync(packageFile(`node_modules/${name}`), project.path(`node_modules/${name}`));
  return project.build();
}

test("every sample is of a kind that is checked here, or is output", () => {
  expect(
    [...samplesOf("README.md"), ...SAMPLES].filter(
      ({ language }) => !["yaml", "ts", "tsx", "js", "json", "sh", "text", ""].includes(language),
    ),
  ).toEqual([]);
  for (const { code } of inLanguage("json")) expect(JSON.parse(code)).toBeTypeOf("object");
});

test("every command names real scripts, commands and options", () => {
  const project = scratchProject();
  const lines = [...samplesOf("README.md"), ...SAMPLES].flatMap(({ language, code }) =>
    language === "sh" ? code.replace(/ +#.*/g, "").split(/\n|&&/) : [],
  );
  const scripts = read("package.json") + read("templates/project/package.json.hbs");
  for (const line of lines) {
    const [, script] = /npm run ([\w:]+)/.exec(line) ?? [];
    if (script) expect(scripts).toContain(`"${script}":`);
    const [, command] = /(?:adk-gen|cli\.js) (\w+)/.exec(line) ?? [];
    if (!command) continue;
    const { stdout } = project.adk([command, "--help"]);
    for (const word of [`Usage: adk-gen ${command}`, ...(line.slice(line.indexOf(command)).match(/ --[\w-]+/g) ?? [])])
      expect(stdout).toContain(word);
  }
});

test.each(inLanguage("yaml"))("the spec $name builds", ({ code }) => {
  const project = projectWithExamples();
  if (code.startsWith("tests:")) {
    project.write({ "spec/support.agent.yaml": project.read("spec/support.agent.yaml").replace(/^tests:.*/ms, code) });
    expect(project.adk(["test", "spec/support.agent.yaml"]).stdout).toContain("1 passed, 0 failed");
    return;
  }
  project.write({
    "spec/sample.agent.yaml": /^version:/m.test(code)
      ? code
      : `version: 1\n${code}agents:\n  a: { model: openai/m, instruction: Hi. }\n`,
  });
  // A check uses no network, and so leaves packages unlocked.
  const { diagnostics } = JSON.parse(project.adk(["build", "--check", "--json"]).stdout);
  expect(diagnostics.filter(({ code: found }) => found !== "missing-output" && found !== "missing-lock")).toEqual([]);
});

const SOUTH = { candidates: [{ content: { role: "model", parts: [{ text: "South." }] }, finishReason: "STOP" }] };

describe("the programs", () => {
  const PROGRAMS = inLanguage("ts", "js");
  const isTest = (code) => code.includes('from "vitest"');
  const fileOf = ({ name, code }) =>
    /^\/\/ (\S+\.ts)\n/.exec(code)?.[1] ?? (isTest(code) ? `test/${name}.test.ts` : `${name}.ts`);
  const withPrograms = () => {
    const project = projectWithExamples();
    project.write(Object.fromEntries(PROGRAMS.map((sample) => [fileOf(sample), sample.code])));
    return project;
  };

  test("compile", () => {
    const project = withPrograms();
    project.edit("tsconfig.json", '"strict"', '"skipLibCheck":true,"strict"');
    project.write({
      "yours.d.ts": "declare function findAccount(header: string | null): Promise<{ id: string } | undefined>;",
    });
    expect(project.tsc()).toMatchObject({ status: 0, stdout: "" });
  });

  test("of each framework serve a chat to a user who is signed in, and to nobody else", async () => {
    const [, ...hosts] = PROGRAMS.filter(({ page }) => page === "docs/frameworks.md").map(fileOf);
    const project = withPrograms();
    project.write({
      "check.ts": `
        import { once } from "node:events";
        Object.assign(globalThis, { findAccount: async (cookie) => cookie && { id: cookie } });
        const [express, hono, next] = await Promise.all(${JSON.stringify(hosts)}.map((file) => import("./" + file)));
        const server = express.app.listen(0, "127.0.0.1");
        await once(server, "listening");
        const url = "http://127.0.0.1:" + server.address().port + "/api/agents/apps/analyst/chat";
        const body = JSON.stringify({ id: "c", message: { id: "m", role: "user", parts: [{ type: "text", text: "Hi" }] } });
        for (const send of [fetch, hono.app.fetch, next.POST]) {
          const post = (headers) => send(new Request(url, { method: "POST", body, headers }));
          console.log((await post({})).status, (await (await post({ cookie: "ada" })).text()).includes('"delta":"South."'));
        }
        process.exit();`,
    });
    const { url } = await loopback(...Array(3).fill(events([SOUTH])));
    project.cli = packageFile("node_modules/tsx/dist/cli.mjs");
    const { exited, output } = project.start(["check.ts"], { GOOGLE_GEMINI_BASE_URL: url, GOOGLE_API_KEY: "test-key" });
    expect([await exited, output.stdout], output.stderr).toEqual([0, "401 true\n".repeat(3)]);
  });

  // The project `temporal` runs that page's programs.
  const STANDALONE = PROGRAMS.filter(({ page }) => page !== "docs/temporal.md");

  // A server that is not closed would listen on every address, and for ever.
  test.each(STANDALONE.filter(({ code }) => !code.includes("listen(") || code.includes("await listener.close()")))(
    "$name runs, and prints what it says",
    async (sample) => {
      const { url } = await loopback(events([SOUTH]), json(SOUTH));
      const converse = await loopback(json(bedrock.whole({ text: "South." }, [])));
      const command = isTest(sample.code) ? ["vitest/vitest.mjs", "run"] : ["tsx/dist/cli.mjs", fileOf(sample)];
      const project = withPrograms();
      project.cli = packageFile(`node_modules/${command[0]}`);
      const { exited, output } = project.start([command[1]], {
        GOOGLE_GEMINI_BASE_URL: url,
        GOOGLE_API_KEY: "test-key",
        AWS_ENDPOINT_URL_BEDROCK_RUNTIME: converse.url,
        AWS_BEARER_TOKEN_BEDROCK: "test-key",
      });
      expect(await exited, output.stderr).toBe(0);
      for (const printed of sample.code.match(/(?<=console\.log\(.*\); \/\/ ).*/g) ?? [])
        expect(output.stdout).toContain(printed);
    },
  );
});

test("the README's spec generates what the README shows", () => {
  const [spec, generated] = samplesOf("README.md").filter(({ language }) => ["yaml", "ts"].includes(language));
  expect(scratchProject({ "spec/assistant.agent.yaml": spec.code }).build().read("generated/assistant.ts")).toContain(
    generated.code,
  );
});

test("the example ends on the answer that the README shows, which follows its data", () => {
  const answer = samplesOf("README.md").find(({ language }) => language === "text").code;
  const command = JSON.parse(read("package.json")).scripts.example.replace("dist/cli.js", JSON.stringify(CLI));
  const project = projectWithExamples();
  const lastLine = () => project.exec(command, [], { shell: true }).stdout.match(/.*\n$/)[0];
  expect(lastLine()).toBe(answer);
  project.edit("spec/data/sales.csv", "south", "north");
  expect(lastLine()).toContain("The north sold most: 89,985.00 EUR");
});
