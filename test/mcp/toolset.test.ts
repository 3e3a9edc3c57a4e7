import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { inspect } from "node:util";
import { mcpToolset } from "adk-gen";
import { expect, onTestFinished, test, vi } from "vitest";
import { packageFile } from "../../runtime/machine/package-file.js";
import { calls, runnerOf, scripted, tool } from "../support/agents.js";
import { json, loopback } from "../support/loopback.js";
import { Folder, scratchDir, scratchProject } from "../support/scratch.js";
import { ON_WINDOWS } from "../support/systems.js";

const command = process.execPath;
const EVERYTHING = packageFile("node_modules/@modelcontextprotocol/server-everything/dist/index.js");
const ODD = packageFile("test/mcp/odd-server.mjs");

const odd = (names, options = {}) => mcpToolset({ name: "odd", command, args: [ODD, ...names], ...options });
const call = (name, args) => ({ calls: [{ call: name, args }] });

function using(tools, ...replies) {
  const agent = scripted("a", [...replies, { text: "done" }], { tools });
  return Object.assign(runnerOf(agent), {
    requests: agent.requests,
    offered: (turn = 0) => agent.requests[turn].tools.map(({ name }) => name),
  });
}

/** The reference server, on a socket that is bound to loopback whatever it asks for. */
async function serveEverything(port = 0) {
  if (!port) {
    const probe = createServer().listen(0, "127.0.0.1");
    await once(probe, "listening");
    port = probe.address().port;
    await once(probe.close(), "close");
  }
  const preload = `import { Server } from "node:net"; const { listen } = Server.prototype;
    Server.prototype.listen = function (port, done) { return listen.call(this, port, "127.0.0.1", done); };`;
  const args = ["--import", `data:text/javascript,${encodeURIComponent(preload)}`, EVERYTHING, "streamableHttp"];
  const child = spawn(command, args, { env: { PORT: String(port) }, stdio: ["ignore", "ignore", "pipe"] });
  onTestFinished(() => void child.kill("SIGKILL"));
  let said = "";
  child.stderr.on("data", (text) => {
    said += text;
  });
  await vi.waitFor(() => expect(said).toContain("listening"), 20_000);
  return { port, url: `http://127.0.0.1:${port}/mcp`, crash: () => child.kill("SIGKILL") && once(child, "exit") };
}

test.each(["stdio", "http"])("text, structured, error and image results arrive over %s", async (transport) => {
  const server = transport === "http" ? { url: (await serveEverything()).url } : { command, args: [EVERYTHING] };
  const runner = using(
    [mcpToolset({ name: "all", ...server })],
    call("echo", { message: "hi" }),
    call("get-structured-content", { location: "Chicago" }),
    call("get-sum", { a: "one" }),
    calls("get-tiny-image"),
  );
  await runner.say("go");
  expect(await runner.results()).toMatchObject([
    { result: "Echo: hi" },
    { temperature: expect.any(Number) },
    { error: expect.stringContaining("Invalid arguments") },
    { result: expect.stringContaining("[attached: image/png]") },
  ]);
  expect(JSON.stringify(runner.requests.at(-1).contents)).toContain('"mimeType":"image/png","data":"iVBOR');
});

// On Windows it also gets the variables without which no program starts.
test.skipIf(ON_WINDOWS)("a child gets its granted variables, PATH and HOME, and no others", async () => {
  const set = mcpToolset({ name: "all", command, args: [EVERYTHING], env: { GRANTED: "yes" } });
  const runner = using([set], calls("get-env"));
  await runner.say("go");
  const { PATH, HOME, __CF_USER_TEXT_ENCODING, ...rest } = JSON.parse((await runner.results())[0].result);
  expect([PATH, rest]).toEqual([process.env.PATH, { GRANTED: "yes" }]);
});

test("every page is listed, and odd or colliding names lead back to their tools", async () => {
  const own = ["plain", "a.b", "c.d", "c/d", "mine", "shared", "x".repeat(100), "e.f", "odd_e_f"];
  const tools = [tool("mine", () => 0), odd(own), odd(["shared"], { name: "other" })];
  const first = using(tools);
  await first.say("go");
  const names = first.offered().slice(1);
  expect(names.map((name) => name.replace(/_[\da-f]{8}$/, "#")).join(" ")).toBe(
    `plain odd_a_b odd_c_d# odd_c_d# odd_mine odd_shared odd_${"x".repeat(51)}# odd_e_f# odd_e_f other_shared`,
  );
  const second = using(tools, calls(...names));
  await second.say("go");
  expect((await second.results()).map(({ name }) => name)).toEqual([...own, "shared"]);
});

test("a list without an end is refused", async () => {
  await expect(using([odd(["endless"])]).say("go")).rejects.toThrow("longer than 1000 pages");
});

test("a changed list is followed, and arguments under unknown keywords pass untouched", async () => {
  const runner = using([odd(["grow"])], calls("grow"), call("grown", { x1: 1 }));
  await runner.say("go");
  expect((await runner.results())[1]).toMatchObject({ name: "grown", args: { x1: 1 } });
});

test("a crashed call is not repeated, the next one reconnects, and closing ends the child", async () => {
  const folder = new Folder(scratchDir());
  const set = odd(["crash", "fail", "ok"], { env: { LOG: folder.path("log"), KEY: "s3cret" } });
  const runner = using([set], calls("crash"), calls("fail"), calls("ok"));
  await runner.say("go");
  const [crashed, failed, { pid }] = await runner.results();
  expect(crashed.error).toMatch(/may or may not have run.*bad key \[secret]/);
  expect(failed).toEqual({ error: "bad key [secret]" });
  expect(folder.read("log")).toBe("crash\nfail\nok\n");
  await runner.close();
  expect(() => process.kill(pid, 0)).toThrow("ESRCH");
});

test("over HTTP, a restart gets a new session and a crash fails the waiting call", async () => {
  let server = await serveEverything();
  const restart = tool("restart", async () => {
    await server.crash();
    server = await serveEverything(server.port);
  });
  const set = mcpToolset({ name: "all", url: server.url });
  const runner = using([set, restart], calls("restart"), call("echo", { message: "back" }));
  await runner.say("go");
  expect((await runner.results())[1]).toEqual({ result: "Echo: back" });

  const ctx = { signal: new AbortController().signal };
  const tools = new Map((await set.tools(ctx)).map((listed) => [listed.name, listed]));
  const waiting = tools.get("trigger-long-running-operation").execute({ duration: 600, steps: 1 }, ctx);
  const failed = expect(waiting).rejects.toThrow("may or may not have run");
  await tools.get("echo").execute({ message: "both have arrived" }, ctx);
  await server.crash();
  await failed;
});

test("an aborted run cancels its call at the server", async () => {
  const folder = new Folder(scratchDir());
  const abort = new AbortController();
  const runner = using([odd(["hang"], { env: { LOG: folder.path("log") } })], calls("hang"));
  const asked = runner.say("go", { signal: abort.signal }).catch(() => {});
  await vi.waitFor(() => expect(folder.read("log")).toBe("hang\n"), 20_000);
  abort.abort();
  await asked;
  await vi.waitFor(() => expect(folder.read("log")).toBe("hang\ncancelled\n"), 20_000);
});

test("only allowed tools are offered, and they wait for approval", async () => {
  const folder = new Folder(scratchDir());
  const set = odd(["a", "b"], { tools: ["b"], approval: "always", env: { LOG: folder.path("log") } });
  const runner = using([set], calls("b"));
  const { pending } = await runner.say("go");
  expect([runner.offered(), folder.has("log")]).toEqual([["b"], false]);
  await runner.answer(pending[0]);
  expect(folder.read("log")).toBe("b\n");
  await expect(using([odd(["a"], { tools: ["z"] })]).say("go")).rejects.toThrow('no tool "z" (its tools are: a)');
});

test("an approval predicate is told the server's name for the tool, even when the model sees another", async () => {
  const asked = [];
  const approval = (_, { toolName }) => {
    asked.push(toolName);
    return toolName === "files.delete";
  };
  const runner = using([odd(["read", "files.delete"], { approval })], calls("read", "odd_files_delete"));
  const { pending } = await runner.say("go");
  expect(asked).toEqual(["read", "files.delete"]);
  expect(pending.map(({ name }) => name)).toEqual(["odd_files_delete"]);
});

test("headers are sent, and stay out of errors", async () => {
  const { url, requests } = await loopback(json({ error: "s3cret is wrong" }, 401));
  const runner = using([mcpToolset({ name: "web", url, headers: { authorization: "Bearer s3cret" } })]);
  const error = await runner.say("go").catch((failure) => failure);
  expect(requests[0].headers.authorization).toBe("Bearer s3cret");
  expect(error.message).toMatch(/"web" could not be reached.*\[secret] is wrong.*401/);
  expect(inspect(error)).not.toContain("s3cret");
  expect(() => mcpToolset({ name: "web", url, headers: { key: "a\nb" } })).toThrow("a character in key");
});

test("a missing program is named", async () => {
  const runner = using([mcpToolset({ name: "gone", command: `${scratchDir()}/absent` })]);
  // On Windows a shell looks for the program, and words the failure.
  await expect(runner.say("go")).rejects.toThrow(
    ON_WINDOWS ? /"gone".*absent/s : /"gone" could not be reached.*absent ENOENT/,
  );
});

test("idle connections let the process end", async () => {
  const servers = [{ command, args: [ODD, "a"] }, { url: (await serveEverything()).url }];
  const project = scratchProject({
    "main.js": `import { mcpToolset } from "adk-gen";
      for (const server of ${JSON.stringify(servers)})
        console.log((await mcpToolset({ name: "s", ...server }).tools({}))[0].name);`,
  });
  expect(project.exec(command, ["main.js"], { timeout: 25_000 })).toMatchObject({ status: 0, stdout: "a\necho\n" });
});

test("a toolset names its secrets", () => {
  const web = mcpToolset({
    name: "w",
    url: "https://a.example/k/path-key?t=query-key",
    headers: { a: "Bearer head-key" },
  });
  expect(web.secrets()).toEqual(expect.arrayContaining(["/k/path-key", "query-key", "head-key"]));
  expect(mcpToolset({ name: "w", url: "https://a.example/api/mcp" }).secrets()).not.toContain("/api/mcp");
  expect(odd([], { env: { A: "env key\n" }, secrets: ["arg-key"] }).secrets()).toEqual([
    "arg-key",
    "env key",
    "env%20key",
  ]);
});
