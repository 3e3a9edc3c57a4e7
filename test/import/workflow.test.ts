import fc from "fast-check";
import { expect, it } from "vitest";
import { convert } from "../support/import.js";

const llm = (name, more = {}) => ({ name, instruction: "Help.", ...more });
const JOIN = { agent_class: "JoinNode", name: "join" };
const graph = (...edges) =>
  convert({
    "root.yaml": { agent_class: "Workflow", name: "root", edges },
    ...Object.fromEntries([..."abcd"].map((name) => [`${name}.yaml`, llm(name)])),
  });

it("a chain is a sequence, in which each node is handed the output of the one before", () => {
  const { agents, functions } = graph([
    "START",
    ".code.load",
    "a.yaml",
    llm("own", { output_key: "text" }),
    ".code.send",
  ]);
  expect(agents).toMatchObject({
    root: { sequence: ["load_step", "a", "own", "send_step"] },
    load_step: { call: "load", save_as: "load_output" },
    a: { instruction: "Help.\n\nYour input:\n{load_output}", history: "none", save_as: "a_output" },
    send_step: { call: "send", args: { node_input: "text" } },
  });
  expect(functions.send.params).toEqual({ node_input: "json" });
});

it("branches that meet in a join are parallel, and what follows gets each one's output", () => {
  const [x, y] = ["x", "y"].map((name) => llm(name, { output_key: "out" }));
  const { agents } = graph(["START", [x, "a.yaml"]], ["a", y], [["x", "y"], JOIN, ".code.merge"]);
  expect(agents).toMatchObject({
    root: { sequence: ["root_branches", "merge_step"] },
    root_branches: { parallel: ["x", "a_onward"] },
    a_onward: { sequence: ["a", "y"] },
    merge_step: { args: { x: "out", y: "out_2" } },
  });
});

it("routes are a switch, whose cases go on to the node where they meet", () => {
  const { agents, functions } = graph(["START", ".code.pick", { bug: "a.yaml", __DEFAULT__: "b.yaml" }], ["a", "b"], {
    from_node: "pick",
    to_node: { config_path: "c.yaml" },
    route: [1, true],
  });
  expect(agents.pick_switch.switch).toEqual({
    by: "pick_output.route",
    cases: { bug: "a_onward", 1: "c", true: "c" },
    default: "b",
  });
  expect(agents.a_onward.sequence).toEqual(["a", "b"]);
  expect(agents.b.instruction).toMatch(
    /from pick, if any:\n\{pick_output.output\?\}.*from a, if any:\n\{a_output\?\}/s,
  );
  expect(functions.pick.returns).toEqual({ fields: { route: "string", output: "json" } });
});

it("a route back is a loop, and the routes out of it are a switch", () => {
  const { agents, functions, notes } = graph([
    "START",
    "a.yaml",
    ".code.judge",
    { again: "a", good: "b.yaml", bad: "c.yaml" },
  ]);
  expect(agents.root.sequence).toEqual(["judge_loop", "judge_switch"]);
  expect(agents.judge_loop.loop).toEqual({ agents: ["a", "judge_step"], max_rounds: 10, until: "judge_output.done" });
  expect(functions.judge.returns.fields).toEqual({ done: "boolean", route: { enum: ["good", "bad"] }, output: "json" });
  expect(notes).toContain("done: false in place of the route again");
});

it("the first node of an inner workflow keeps the conversation, which holds its input", () => {
  const { agents } = graph([
    "START",
    "a.yaml",
    { agent_class: "Workflow", name: "inner", edges: [["START", "b.yaml"]] },
  ]);
  expect([agents.root.sequence, agents.inner.sequence]).toEqual([["a", "inner"], ["b"]]);
  expect([agents.a.history, agents.b.history]).toEqual(["none", undefined]);
});

it("a parallel worker is a map", () => {
  const worker = llm("score", { parallel_worker: true, max_parallel_workers: 3, timeout: 5 });
  const { agents, functions, notes } = graph(["START", ".code.claims", worker, "a.yaml"]);
  expect(agents.score_each).toEqual({
    map: { over: "claims_output", as: "score_item", agent: "score", concurrency: 3 },
    save_as: "score_output",
  });
  expect(agents.score.instruction).toContain("{score_item}");
  expect(functions.claims.returns).toBe("list<json>");
  expect(notes).toContain("timeout is left out");
});

it.each([
  [[["START", ["a.yaml", "b.yaml"], "c.yaml"]], "c runs once for each branch"],
  [[["START", "a.yaml", { x: "b.yaml" }]], "a has routes, and is no function"],
  [[["START", ".c.f", { x: "a.yaml", y: "b.yaml" }, JOIN]], "the routes of f do not end in one place"],
  [[["START", "a.yaml", ".c.f", { fix: "b.yaml" }, "a"]], "the loop back to a is not left at its end"],
  [
    [
      ["START", ".c.f", { x: "a.yaml" }],
      ["f", "b.yaml"],
    ],
    "f has edges both with and without a route",
  ],
  [[["START", "a.yaml", llm("w", { parallel_worker: true })]], "the list that w works through"],
])("a graph that nested steps would run differently is a stub that says why (%#)", (edges, why) => {
  const { agents, functions, notes } = graph(...edges);
  expect([agents.root, agents.a.instruction, functions]).toEqual([{ custom: true }, "Help.", undefined]);
  expect(notes).toContain(`root is a stub, since ${why}`);
});

it.each([
  [[["START", "a"]], 'no earlier edge defines the node "a"'],
  [
    [
      ["START", "a.yaml"],
      ["b.yaml", "a"],
    ],
    "no edge from START leads to b",
  ],
  [[["START", "a.yaml", "START"]], "no edge may lead to START"],
  [
    [
      ["START", "a.yaml"],
      ["START", "a"],
    ],
    "given twice",
  ],
])("a graph that ADK rejects is refused (%#)", (edges, cause) => {
  expect(() => graph(...edges)).toThrow(cause);
});

it("any connected graph gives a spec that builds", () => {
  const nodes = ["START", ".c.f", "a.yaml", ".c.g", "b.yaml", JOIN, ".c.h", llm("w", { parallel_worker: true })];
  const extra = fc.array(fc.tuple(fc.nat(7), fc.nat(6)), { maxLength: 3 });
  const property = fc.property(
    fc.array(fc.nat(2), { minLength: 1, maxLength: 7 }),
    extra,
    fc.nat(255),
    (backs, more, routers) => {
      const tree = backs.map((back, index) => [Math.max(0, index - back), index + 1]);
      const pairs = [...tree, ...more.map(([from, to]) => [from % (backs.length + 1), 1 + (to % backs.length)])];
      const edges = [...new Map(pairs.map((pair) => [pair.join(), pair])).values()].map(([from, to]) => ({
        from_node: nodes[from],
        to_node: nodes[to],
        route: String(nodes[from]).startsWith(".") && routers & (1 << from) ? `to${to}` : null,
      }));
      expect(graph(...edges).agents.root).toBeDefined();
    },
  );
  fc.assert(property, { seed: 1, numRuns: 150 });
});
