import { AdkError } from "../../runtime/core/error.js";
import { indexUrl } from "../index/client.js";
import { proxyIn } from "../index/proxy.js";
import { type Outcome, type RunOptions, runProgram } from "./run-program.js";

/** The variables by which a machine could change what uv chooses, or the route that it takes. */
const STRAY = /^(UV_|PIP_|PYTHON|CONDA_|RUST_LOG$|VIRTUAL_ENV$|(HTTPS?|ALL|NO)_PROXY$)/i;
/** These say only whom to trust, how long to wait, and where uv keeps its own interpreters. */
const HARMLESS = /^UV_(SYSTEM_CERTS|NATIVE_TLS|HTTP_TIMEOUT|HTTP_RETRIES|PYTHON_INSTALL_DIR|PYTHON_INSTALL_MIRROR)$/;

const MISSING =
  "the native engine's packages need uv, which is not on the PATH; " +
  'install it with "pipx install uv" or "brew install uv", or see https://docs.astral.sh/uv/';

/** Runs `uv pip`, for wheels only and with none of the machine's configuration. Its stderr comes back without secrets. */
export async function runUv(args: readonly string[], options: Omit<RunOptions, "env">): Promise<Outcome> {
  const common = ["--no-config", "--only-binary=:all:", "--color=never", "--no-progress"];
  const onLine = (line: string): void => options.onLine?.(withoutCredentials(line));
  try {
    const outcome = await runProgram("uv", ["pip", ...args, ...common], { ...options, env: environment(), onLine });
    return { ...outcome, stderr: withoutCredentials(outcome.stderr) };
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
    throw new AdkError("config", MISSING, { cause: error });
  }
}

/** The reason that uv gave for a failure, on one line. */
export function causeOf({ stderr, status }: Outcome): string {
  const report = stderr.slice(Math.max(0, stderr.search(/^\s*(error:|×)/m))).split(/^\s*hint:/m)[0] ?? "";
  const text = report
    .replace(/^\s*(error:|×)/, "")
    .replace(/[:.]?\s*\n\s*(Caused by:|cause:|[├╰]─▶)/g, ":")
    .replace(/[\s│]+/g, " ");
  return text.trim().replace(/\.$/, "") || `uv ended with the status ${status}`;
}

function environment(): NodeJS.ProcessEnv {
  const kept = Object.entries(process.env).filter(([name]) => HARMLESS.test(name) || !STRAY.test(name));
  const httpProxy = proxyIn("HTTP_PROXY");
  return {
    ...Object.fromEntries(kept),
    // Every user of a machine can read a program's arguments, so addresses that may hold a password go here.
    UV_DEFAULT_INDEX: indexUrl().href,
    HTTP_PROXY: httpProxy || undefined,
    HTTPS_PROXY: proxyIn("HTTPS_PROXY") || httpProxy || undefined,
    NO_PROXY: process.env.no_proxy ?? process.env.NO_PROXY,
    UV_NO_WRAP: "1",
  };
}

function withoutCredentials(text: string): string {
  return text.replace(/(https?:\/\/)[^\s/]*@/g, "$1").replace(/(https?:\/\/[^\s?]*)\?[^\s`)]*/g, "$1");
}
