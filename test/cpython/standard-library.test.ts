import { resolve } from "node:path";
import { expect, onTestFailed, test } from "vitest";
import { sandboxWith } from "../sandbox/harness.js";
import { runModule, SUITE } from "./run-module.js";

// The snapshot lists the expected failures for the `test` package of CPython 3.14.10, as Debian ships it.

const MODULES = `
  class descr patma generators genexps yield_from coroutines asyncgen exceptions exception_group except_star grammar
  fstring tstring dict list int float dataclasses enum typing abc contextlib contextlib_async functools itertools
  collections heapq bisect copy re string textwrap csv json decimal fractions math statistics random secrets hashlib hmac
  base64 struct zlib gzip sqlite3 datetime time calendar strptime pathlib os fileio tempfile shutil glob
  fnmatch zipfile logging uuid tomllib configparser xml_etree urlparse
  asyncio.test_locks asyncio.test_queues asyncio.test_taskgroups asyncio.test_timeouts asyncio.test_waitfor
  asyncio.test_futures asyncio.test_futures2 asyncio.test_runners asyncio.test_context asyncio.test_threads
`;

const folder = process.env.ADK_GEN_CPYTHON_TESTS;
if (!folder) throw new Error("set ADK_GEN_CPYTHON_TESTS to the folder of CPython 3.14.10's `test` package");

const sandbox = sandboxWith({
  clock: true,
  mounts: { [SUITE]: { from: resolve(folder) } },
  limits: { timeoutMs: 30_000, memoryBytes: 2 ** 30, outputBytes: 2 ** 24 },
});

test.for(MODULES.trim().split(/\s+/))("%s fails only where it is known to", { timeout: 600_000 }, async (module) => {
  const results = [...(await runModule(module, sandbox))];
  const having = (wanted: string) => results.filter(([, { status }]) => status === wanted);
  const reasons = having("failed").map(([id, { reason }]) => `${id}: ${reason}`);
  onTestFailed(() => console.error(reasons.join("\n")));
  // The counts show a test that is newly skipped, or that is no longer reached.
  expect({
    passed: having("passed").length,
    skipped: having("skipped").length,
    failed: having("failed").map(([id]) => id),
  }).toMatchSnapshot();
});
