import type { Event } from "../../core/event.js";

/** Where in a run an event was written: in which conversation, and in which parallel branches. */
export interface Place {
  readonly branch: string | undefined;
  readonly isolationScope: string | undefined;
}

/** One conversation, or one branch within it. Each list holds indexes of events, in order. */
interface Node {
  readonly own: number[];
  /** The parallel agents that have run here, by name. */
  forks?: Map<string, Fork>;
}

interface Fork {
  /** The events of all of its branches, at any depth. */
  readonly all: number[];
  readonly branches: Map<string, Node>;
}

/** An index of a log by place, so that an agent reads what it can see and nothing of the thousands that run beside it. */
export class Places {
  readonly events: readonly Event[];
  readonly #conversations = new Map<string | undefined, Node>();
  #indexed = 0;

  constructor(events: readonly Event[]) {
    this.events = events;
  }

  /** The indexes, from `since` on, of the events of this conversation that lie in no sibling of this branch. */
  seenFrom({ branch, isolationScope }: Place, since: number): number[] {
    const lists: number[][] = [];
    let node = this.#conversation(isolationScope);
    for (const step of [...stepsOf(branch), undefined]) {
      const taken = step === undefined ? undefined : node?.forks?.get(forkOf(step));
      if (node) lists.push(node.own);
      for (const fork of node?.forks?.values() ?? []) if (fork !== taken) lists.push(fork.all);
      node = taken?.branches.get(step as string);
    }
    const tails = lists.map((list) => tailOf(list, since));
    return tails.length === 1 ? (tails[0] as number[]) : tails.flat().sort((left, right) => left - right);
  }

  /** The events of one conversation, in all of its branches. */
  eventsOf(isolationScope: string): Event[] {
    return this.seenFrom({ branch: undefined, isolationScope }, 0).map((index) => this.events[index] as Event);
  }

  #conversation(isolationScope: string | undefined): Node | undefined {
    while (this.#indexed < this.events.length) this.#add(this.#indexed++);
    return this.#conversations.get(isolationScope);
  }

  #add(index: number): void {
    const { branch, isolationScope } = this.events[index] as Event;
    let node = nodeIn(this.#conversations, isolationScope);
    for (const step of stepsOf(branch)) {
      node.forks ??= new Map();
      const fork: Fork = node.forks.get(forkOf(step)) ?? { all: [], branches: new Map() };
      node.forks.set(forkOf(step), fork);
      fork.all.push(index);
      node = nodeIn(fork.branches, step);
    }
    node.own.push(index);
  }
}

function nodeIn<Key>(nodes: Map<Key, Node>, key: Key): Node {
  const node = nodes.get(key) ?? { own: [] };
  nodes.set(key, node);
  return node;
}

/** Each step is `parallel:branch`. */
function stepsOf(branch: string | undefined): string[] {
  return branch === undefined ? [] : branch.split("/");
}

/** An imported step may have no colon, and then belongs to no parallel agent. */
function forkOf(step: string): string {
  return step.slice(0, step.indexOf(":") + 1);
}

function tailOf(indexes: readonly number[], since: number): number[] {
  return indexes.slice(indexes.findLastIndex((index) => index < since) + 1);
}
