// Stack traces that show the code's own lines and none of the sandbox's.

const FRAME = /^ *at (?:(.*) \()?<call (\d+)>:(\d+)/gm;
const MAX_FRAMES = 10;
const MAX_LINE_LENGTH = 200;

/** The code of each call of the session, as the model wrote it. */
const sources: string[] = [];

/** Gives the name of the file that stands for this call. */
export function rememberSource(code: string): string {
  return `<call ${sources.push(code)}>`;
}

export function framesOf({ stack }: Error): string[] {
  const frames = [...String(stack).matchAll(FRAME)].map(([, name, call, line]) =>
    frame(Number(line), Number(call), name),
  );
  return frames.filter((text, index) => text !== frames[index - 1]).slice(0, MAX_FRAMES);
}

/** It gives no column, since stripping types moves them. */
export function frame(line: number, call = sources.length, name = "<eval>"): string {
  const place = `<call ${call}>:${line}`;
  const text = sources[call - 1]?.split("\n")[line - 1]?.trim() ?? "";
  const shown = text.length > MAX_LINE_LENGTH ? `${text.slice(0, MAX_LINE_LENGTH)}...` : text;
  return `    at ${name === "<eval>" ? place : `${name} (${place})`}: ${shown}`;
}
