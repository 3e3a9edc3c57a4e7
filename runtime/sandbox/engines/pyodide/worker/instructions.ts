import type { BinaryReader } from "./binary-reader.js";

/** What some code can do that matters outside memory. */
export interface Effects {
  /** The functions that it calls by index. */
  readonly calls: Set<number>;
  readonly writtenGlobals: Set<number>;
  /** Whether it changes a table or drops a segment. */
  changesTables: boolean;
}

export const OP = { call: 0x10, tailCall: 0x12, globalSet: 0x24, tableSet: 0x26, bulk: 0xfc, vector: 0xfd } as const;
const [SELECT_TYPED, BRANCH_TABLE, TRY_TABLE, F32, F64, REF_NULL] = [0x1c, 0x0e, 0x1f, 0x43, 0x44, 0xd0];
/** The block types that are followed by a heap type. They are the only ones that are no single number. */
const TYPED_REFERENCES = [0x63, 0x64];
const BLOCKS = [0x02, 0x03, 0x04, 0x06];
/** In an access to memory, a larger alignment means that the index of a memory follows. */
const MAX_ALIGNMENT = 63;
/** How many numbers follow each plain instruction, by ranges of opcodes. */
const OPERANDS = operandCounts([
  [0x00, 0x01, 0],
  [0x05, 0x05, 0],
  [0x07, 0x09, 1],
  [0x0a, 0x0b, 0],
  [0x0c, 0x0d, 1],
  [0x0f, 0x0f, 0],
  [0x10, 0x10, 1],
  [0x11, 0x11, 2],
  [0x12, 0x12, 1],
  [0x13, 0x13, 2],
  [0x18, 0x18, 1],
  [0x19, 0x1b, 0],
  [0x20, 0x26, 1],
  [0x3f, 0x42, 1],
  [0x45, 0xc4, 0],
  [REF_NULL, REF_NULL, 1],
  [0xd1, 0xd1, 0],
  [0xd2, 0xd2, 1],
]);
/** The same for the instructions after the prefix 0xfc. */
const BULK_OPERANDS = [0, 0, 0, 0, 0, 0, 0, 0, 2, 1, 2, 1, 2, 1, 2, 1, 1, 1];
/** These are data.drop, table.init, elem.drop, table.copy, table.grow and table.fill. */
const BULK_CHANGES = [9, 12, 13, 14, 15, 17];
const LAST_VECTOR_OPCODE = 0x113;

/** Reads the body of a function of a valid module. It throws at anything that it does not know. */
export function effectsOf(body: BinaryReader): Effects {
  const effects: Effects = { calls: new Set(), writtenGlobals: new Set(), changesTables: false };
  body.list(() => [body.number(), readType(body)]);
  while (!body.done) {
    const opcode = body.byte();
    const operand = readOperands(body, opcode);
    if (opcode === OP.call || opcode === OP.tailCall) effects.calls.add(operand);
    else if (opcode === OP.globalSet) effects.writtenGlobals.add(operand);
    else if (opcode === OP.tableSet || (opcode === OP.bulk && BULK_CHANGES.includes(operand))) {
      effects.changesTables = true;
    }
  }
  return effects;
}

/**
 * Passes over what follows an opcode, and gives the part that matters: an index, the offset of an access to memory, or
 * the opcode that follows a prefix. It throws at anything that it does not know.
 */
export function readOperands(body: BinaryReader, opcode: number): number {
  const count = OPERANDS[opcode] as number;
  if (count === 0) return 0;
  if (count > 0) {
    const first = body.number();
    skipNumbers(body, count - 1);
    return first;
  }
  if (opcode >= 0x28 && opcode <= 0x3e) return skipAccess(body);
  if (opcode === OP.bulk) return skipBulk(body);
  if (BLOCKS.includes(opcode)) return readType(body);
  skipOther(body, opcode);
  return 0;
}

/** Reads a value's type or a block's. */
export function readType(reader: BinaryReader): number {
  const type = reader.number();
  if (TYPED_REFERENCES.includes(type)) throw unknown(type);
  return type;
}

function skipOther(body: BinaryReader, opcode: number): void {
  if (opcode === F32 || opcode === F64) body.skip(opcode === F32 ? 4 : 8);
  else if (opcode === BRANCH_TABLE) skipNumbers(body, body.number() + 1);
  else if (opcode === SELECT_TYPED) body.list(() => readType(body));
  else if (opcode === OP.vector) skipVector(body);
  else if (opcode === TRY_TABLE) {
    readType(body);
    // The first two kinds of handler name a tag before their label.
    body.list(() => skipNumbers(body, body.byte() < 2 ? 2 : 1));
  } else throw unknown(opcode);
}

function skipBulk(body: BinaryReader): number {
  const opcode = body.number();
  const operands = BULK_OPERANDS[opcode];
  if (operands === undefined) throw unknown(opcode);
  skipNumbers(body, operands);
  return opcode;
}

function skipVector(body: BinaryReader): void {
  const opcode = body.number();
  if (opcode > LAST_VECTOR_OPCODE) throw unknown(opcode);
  if (opcode <= 11 || (opcode >= 84 && opcode <= 93)) skipAccess(body);
  // A constant and a shuffle have 16 bytes, and an instruction on one lane has its number.
  if (opcode === 12 || opcode === 13) body.skip(16);
  if ((opcode >= 21 && opcode <= 34) || (opcode >= 84 && opcode <= 91)) body.skip(1);
}

function skipAccess(body: BinaryReader): number {
  const alignment = body.number();
  if (alignment > MAX_ALIGNMENT) throw unknown(alignment);
  return body.number();
}

function skipNumbers(body: BinaryReader, count: number): void {
  for (let left = count; left > 0; left--) body.number();
}

function operandCounts(ranges: readonly [first: number, last: number, count: number][]): Int8Array {
  const counts = new Int8Array(256).fill(-1);
  for (const [first, last, count] of ranges) counts.fill(count, first, last + 1);
  return counts;
}

function unknown(code: number): Error {
  return new Error(`it has the unknown code ${code}`);
}
