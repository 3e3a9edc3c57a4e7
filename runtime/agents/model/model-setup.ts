import type { Agent, AgentOptions, RunLimits } from "../../core/agent.js";
import type { AiSdkModel, Llm, ModelSettings } from "../../core/llm.js";
import type { Schema } from "../../core/standard-schema.js";
import type { AnyState } from "../../core/state.js";
import type { ToolSource } from "../../core/tool.js";
import type { Toolbox } from "../calls/toolbox.js";
import type { Instruction } from "./instruction.js";
import type { AgentOutput } from "./output.js";

export interface ModelAgentOptions<S = AnyState, Output = unknown> extends AgentOptions<S> {
  readonly model: Llm | AiSdkModel;
  /** May hold `{key}`, `{key?}` and `{artifact.name}`. */
  readonly instruction: string;
  readonly settings?: ModelSettings | undefined;
  /** An agent among them is called as a tool. */
  readonly tools?: readonly ToolSource[] | undefined;
  /** A function, for agents that transfer to each other. */
  readonly transfer?: readonly Agent[] | (() => readonly Agent[]) | undefined;
  /** The answer is JSON that fits this. A Standard Schema also gives `Output` its type. */
  readonly output?: Schema<unknown, Output> | undefined;
  /** The state key that gets the answer: the validated `output`, or else the text. */
  readonly saveAs?: string | undefined;
  readonly history?: "all" | "none" | undefined;
  readonly limits?: AgentLimits | undefined;
}

export interface AgentLimits extends RunLimits {
  /** The most model calls in one run of the agent. Default: 50. */
  readonly turns?: number | undefined;
  /** How many of the latest messages the model sees. Default: all. */
  readonly history?: number | undefined;
  /** The most of one tool's result that the model is shown. The event keeps all of it. Default: 100 KiB. */
  readonly resultBytes?: number | undefined;
}

/** A model agent's options, ready for its loop. */
export interface ModelAgentSetup extends Omit<ModelAgentOptions, "model" | "instruction" | "hooks" | "output"> {
  readonly model: Llm;
  readonly instruction: Instruction;
  readonly toolbox: Toolbox;
  readonly output: AgentOutput | undefined;
}
