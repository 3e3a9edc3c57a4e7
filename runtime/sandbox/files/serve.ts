import { getOwn } from "../../values/json.js";
import { type Frame, NO_BYTES } from "../engines/frame.js";
import { ERRNO, errnoError, errnoOf } from "./errno.js";
import type { FileOperation, FileOperations, FileReply } from "./requests.js";

interface ArgumentTypes {
  readonly integer: number;
  readonly path: string;
  readonly boolean: boolean;
}

type ArgumentType = keyof ArgumentTypes;
type Arguments<Signature extends readonly ArgumentType[]> = { [At in keyof Signature]: ArgumentTypes[Signature[At]] };

const SIGNATURES: Readonly<Record<FileOperation, readonly ArgumentType[]>> = {
  open: ["integer", "path", "integer"],
  close: ["integer"],
  duplicate: ["integer", "integer", "boolean"],
  flags: ["integer"],
  read: ["integer", "integer", "integer"],
  write: ["integer", "integer"],
  seek: ["integer", "integer", "integer"],
  truncate: ["integer", "integer"],
  lock: ["integer", "integer", "integer", "integer", "boolean"],
  list: ["integer", "integer"],
  status: ["integer", "path", "boolean"],
  access: ["integer", "path", "boolean"],
  readLink: ["integer", "path"],
  makeFolder: ["integer", "path"],
  remove: ["integer", "path", "boolean"],
  rename: ["integer", "path", "integer", "path"],
  setMode: ["integer", "path", "integer"],
  setModified: ["integer", "path", "integer"],
  changeFolder: ["integer", "path"],
  workingFolder: [],
};

function fits(type: ArgumentType, value: unknown): boolean {
  if (type === "path") return typeof value === "string" && value.length <= 4096 && !value.includes("\0");
  return type === "integer" ? Number.isSafeInteger(value) : typeof value === "boolean";
}

export function checkArguments<const Signature extends readonly ArgumentType[]>(
  signature: Signature,
  args: unknown,
): Arguments<Signature> {
  const isValid =
    Array.isArray(args) && args.length === signature.length && signature.every((type, at) => fits(type, args[at]));
  if (!isValid) throw errnoError("EINVAL");
  return args as unknown as Arguments<Signature>;
}

/** Of an error, it gives only the number. */
export function replyOf(answer: () => Frame<FileReply>): Frame<FileReply> {
  try {
    return answer();
  } catch (error) {
    return { message: -(errnoOf(error) ?? ERRNO.EIO), bytes: NO_BYTES };
  }
}

/** Answers one untrusted request. It never throws. */
export function serveFile(
  files: FileOperations,
  operation: unknown,
  args: unknown,
  bytes: Uint8Array,
): Frame<FileReply> {
  return replyOf(() => {
    const signature = typeof operation === "string" ? getOwn(SIGNATURES, operation) : undefined;
    if (!signature) throw errnoError("EINVAL");
    const checked = [...checkArguments(signature, args), ...(operation === "write" ? [bytes] : [])];
    const reply: FileReply = Reflect.apply(files[operation as FileOperation], files, checked);
    return reply instanceof Uint8Array ? { message: reply.length, bytes: reply } : { message: reply, bytes: NO_BYTES };
  });
}
