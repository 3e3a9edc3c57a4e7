/** A spec of ordinary shape: a type, state, functions, a sandbox and two agents. No two seeds give the same text. */
export function sampleSpec(seed: number, functionCount: number): string {
  const names = Array.from({ length: functionCount }, (_, index) => `find_${seed}_${index}`);
  const functions = names.map(
    (name) => `  ${name}:
    description: Look up the records of ${name}.
    params:
      id: { type: string, description: The record's id. }
      limit?: { type: integer, minimum: 1, default: 10 }
    returns: list<Record${seed}> | null`,
  );
  return `version: 1
root: desk
defaults: { model: openai/gpt-6-luna }
state:
  customer?: string
types:
  Record${seed}:
    fields:
      id: string
      status: { enum: [open, closed] }
      closed?: date
functions:
${functions.join("\n")}
sandboxes:
  python:
    mounts:
      /data: { from: ../data }
    functions: [${names[0]}]
agents:
  desk:
    instruction: Help customer {customer?} at desk ${seed}.
    tools: [${names.join(", ")}]
    transfer: [analyst]
  analyst:
    instruction: Compute with Python.
    tools: [python]
`;
}
