import { textFrom } from "../bytes.js";
import { natives } from "../natives.js";

function getRandomValues<View extends ArrayBufferView>(into: View): View {
  if (!ArrayBuffer.isView(into)) throw new TypeError("getRandomValues() takes a typed array");
  natives.fillRandom(into);
  return into;
}

function randomUUID(): string {
  const digits = textFrom(getRandomValues(new Uint8Array(16)), "hex");
  const variant = "89ab"[Number.parseInt(digits.charAt(16), 16) % 4];
  return digits.replace(/(.{8})(.{4}).(.{3}).(.{3})/, `$1-$2-4$3-${variant}$4-`);
}

export const guestCrypto = { getRandomValues, randomUUID };
