import { type Position, positionsBeneath, type Stand } from "../core/position.js";
import type { Mark } from "../core/run.js";
import type { SessionLog } from "../session/session-log.js";

interface Node {
  at: Stand;
  spent?: number | undefined;
  /** In the order in which they began. */
  readonly children: Map<string, Node>;
}

/** Where each agent of a run stands: the position that it last stopped at, changed by each mark since. */
export class PositionTree {
  readonly #top = new Map<string, Node>();
  /** The agent runs of the attempt that is being read, by number. */
  readonly #runs = new Map<number, Node>();

  reset(position: Position): void {
    this.#top.set("", nodeOf(position));
  }

  apply({ run, under, isResumed, at, spent }: Mark): void {
    if (under) {
      const [parent, key] = under;
      const siblings = parent === 0 ? this.#top : (this.#runs.get(parent) as Node).children;
      const node = (isResumed ? siblings.get(key) : undefined) ?? { at: at as Stand, children: new Map() };
      siblings.delete(key);
      siblings.set(key, node);
      this.#runs.set(run, node);
    }
    const node = this.#runs.get(run) as Node;
    node.at = at ?? node.at;
    node.spent = spent ?? node.spent;
  }

  /** The position to go on from, which leaves out what the log shows to be over. */
  position(log: SessionLog): Position {
    return positionOf(this.#top.get("") as Node, log);
  }
}

/** A call of an agent is no agent run, so its agent stands directly beneath the caller. */
function nodeOf(position: Position): Node {
  const beneath = Object.entries(positionsBeneath(position));
  if (position.kind === "agent_call") return nodeOf(beneath[0]?.[1] as Position);
  return { at: position, children: new Map(beneath.map(([key, inner]) => [key, nodeOf(inner)])) };
}

function positionOf(node: Node, log: SessionLog): Position {
  const { children, spent } = node;
  const at = spent === undefined ? node.at : { ...node.at, spent };
  const innerOf = (entries: [string, Node][]): Record<string, Position> =>
    Object.fromEntries(entries.map(([key, child]) => [key, positionOf(child, log)]));
  switch (at.kind) {
    case "transfer":
      return { ...at, transfer: positionOf(children.get("") as Node, log) };
    case "step":
    case "case":
      return { ...at, inner: innerOf([...children].slice(-1)) };
    case "branches":
      return { ...at, inner: innerOf([...children]) };
    case "items": {
      const results = log.openMaps.get(at.map)?.results;
      const next = [...children.keys()].reduce((first, index) => Math.max(first, Number(index) + 1), at.next);
      return { ...at, next, inner: innerOf([...children].filter(([index]) => !results?.has(Number(index)))) };
    }
    case "calls":
    case "call": {
      const open = [...children].filter(([id]) => log.openCalls.has(id));
      return { ...at, inner: Object.fromEntries(open.map(([id, child]) => [id, callOf(at.agent, child, log)])) };
    }
    default:
      // Code stands as its pause left it, since it is never taken up again once it has gone on from there.
      return at as Position;
  }
}

function callOf(caller: string, node: Node, log: SessionLog): Position {
  const position = positionOf(node, log);
  return position.kind === "code"
    ? position
    : { kind: "agent_call", agent: caller, inner: { [position.agent]: position } };
}
