// The sandbox's interpreter, as packaging sees it. Nothing here depends on the machine that builds.

const MINOR = 14;
const CPYTHON = `cp3${MINOR}`;

export const PYTHON_VERSION = `3.${MINOR}.2`;
export const PLATFORM = "pyemscripten_2026_0_wasm32";
export const TARGET = `${CPYTHON}-${PLATFORM}`;

export const MARKER_VALUES: ReadonlyMap<string, string> = new Map(
  Object.entries({
    implementation_name: "cpython",
    implementation_version: PYTHON_VERSION,
    os_name: "posix",
    platform_machine: "wasm32",
    platform_python_implementation: "CPython",
    platform_release: "5.0.3",
    platform_system: "Emscripten",
    platform_version: "#1",
    python_full_version: PYTHON_VERSION,
    python_version: `3.${MINOR}`,
    sys_platform: "emscripten",
  }),
);

const minors = Array.from({ length: MINOR + 1 }, (_, older) => MINOR - older);
const abiFree = [CPYTHON, `py3${MINOR}`, "py3", ...minors.slice(1).map((minor) => `py3${minor}`)];

/** The wheel tags that it can load, best first. */
export const TAGS: readonly string[] = [
  `${CPYTHON}-${CPYTHON}-${PLATFORM}`,
  ...minors.map((minor) => `cp3${minor}-abi3-${PLATFORM}`),
  ...[PLATFORM, "any"].flatMap((platform) => abiFree.map((python) => `${python}-none-${platform}`)),
];
