// Numbers as WebAssembly's binary format writes them.

export function unsigned(value: number): readonly number[] {
  return value < 128 ? [value] : [128 | (value & 127), ...unsigned(value >>> 7)];
}

export function signed(value: number): readonly number[] {
  return value >= -64 && value < 64 ? [value & 127] : [128 | (value & 127), ...signed(value >> 7)];
}
