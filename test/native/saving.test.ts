import { InMemoryStore } from "adk-gen";
import { expect, test } from "vitest";
import { folderWith } from "../sandbox/harness.js";
import { replicaOn } from "../sandbox/replica.js";
import { newDatabase, openAt } from "../support/stores.js";
import { NATIVE } from "./native-sandbox.js";

const DEFINITIONS = `
import abc, dataclasses, enum, functools, os, threading, typing, xml.dom.minidom
from collections import namedtuple
rate = 2
def scaled(n, *, by=1): return n * rate * by
def counter():
    count = 0
    def step():
        nonlocal count; count += 1; return count
    return step
step = counter(); step()
@functools.cache
def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)
class Shape(abc.ABC):
    @abc.abstractmethod
    def area(self): ...
    @classmethod
    def name(cls): return cls.__name__
@dataclasses.dataclass
class Square(Shape):
    side: int = 1
    tags: list = dataclasses.field(default_factory=list)
    def area(self): return self.side ** 2
    @property
    def label(self): return super().name()
class Colour(enum.Enum):
    RED = 1
    def shout(self): return self.name + "!"
class Slim:
    __slots__ = ("a",)
class Row(typing.NamedTuple):
    a: int
class Shaped(typing.TypedDict):
    a: int
Point = namedtuple("Point", "x y")
square, colour, point, slim, row = Square(3), Colour.RED, Point(1, 2), Slim(), Row(4); slim.a = 5
inner = []; left, right = [inner], [inner]
os.mkdir("d"); open("d/f", "w").write("file"); os.chdir("d")
lock, numbers = threading.Lock(), (n for n in [1])
class Fragile:
    def __reduce__(self): return int, ("no number",)
fragile = Fragile(); holder = [fragile]; after = [inner]`;

const USES = `
rate = 10
[scaled(2), step(), fib(20), square.area(), square.label, isinstance(square, Shape), dataclasses.asdict(square),
 colour is Colour.RED, colour.shout(), point._replace(x=7), slim.a, row.a, Shaped(a=1), left[0] is right[0] is after[0],
 open("f").read(), xml.dom.minidom.__name__, "holder" in globals()]`;

async function twoReplicas(grants = {}) {
  const database = await newDatabase("sqlite");
  return [
    replicaOn(await openAt(database), { ...NATIVE, ...grants }),
    replicaOn(await openAt(database), { ...NATIVE, ...grants }),
  ];
}

test("another replica has what can be pickled, and is told once what could not be", async () => {
  const [first, second] = await twoReplicas();
  expect(await first.run(DEFINITIONS)).toMatchObject({ status: "success", stderr: "" });
  expect(await first.run("next(numbers)")).toMatchObject({ output: 1, stderr: "" });
  const { output, stderr } = await second.run(USES);
  expect(stderr).toMatch(/^This session was restored.*: lock, numbers, fragile, holder\.\n$/);
  expect(output).toEqual([
    ...[20, 2, 6765, 9, "Square", true, { side: 3, tags: [] }, true, "RED!", [7, 2], 5, 4, { a: 1 }, true],
    ...["file", "xml.dom.minidom", false],
  ]);
  expect((await second.run("scaled(None)")).stderr).toMatch(/def scaled.*TypeError[^\n]*\n$/s);
  expect((await first.run("[rate, step(), square]")).output).toEqual([10, 3, { side: 3, tags: [] }]);
});

test("a variable that holds `open` is saved", async () => {
  const [first, second] = await twoReplicas();
  await first.run("opener = open");
  expect(await second.run("opener('f', 'w').write('abc')")).toMatchObject({ output: 3, stderr: "" });
});

test("pickling happens when the turn ends, and not in its calls", async () => {
  const from = folderWith();
  const [replica] = await twoReplicas({ mounts: { "/out": { from, access: "read-write", shared: true } } });
  const define =
    "import os\nclass Noted:\n  def __reduce__(self): open('/out/saved', 'w'); return int, ()\nn = Noted()";
  const look = { code: "os.listdir('/out')" };
  expect((await replica.turn([{ code: define }, look, look])).map(({ output }) => output)).toEqual([null, [], []]);
  expect((await replica.run(look.code)).output).toEqual(["saved"]);
});

test("an evicted session comes back from the store, also when its first call is rolled back", async () => {
  const [replica] = await twoReplicas({ limits: { sessions: 1 } });
  await replica.run("x = 1; numbers = (n for n in [1])");
  await replica.run("x = 2", { sessionId: "other" });
  expect((await replica.run("x = 3; import os; os._exit(1)")).stderr).toMatch(
    /made again: numbers\.\n.*exited with code 1/,
  );
  expect(await replica.run("x")).toMatchObject({ output: 1, stderr: "" });
});

test("past 1 GiB, the oldest idle session's process ends, and the session comes back from its pickles", async () => {
  const replica = replicaOn(new InMemoryStore(), NATIVE);
  // No lock can be pickled, so this memory is only in the process, and shows whether that has lasted.
  const fill = "import threading; x = 1; held = [threading.Lock(), b'x' * 220 * 2**20]";
  for (const sessionId of "abcde") await replica.run(fill, { sessionId });
  expect(await replica.run("len(held)", { sessionId: "b" })).toMatchObject({ output: 2, stderr: "" });
  const { output, stderr } = await replica.run("x", { sessionId: "a" });
  expect([output, stderr]).toEqual([1, expect.stringContaining("must be made again: held.")]);
});

test("a session that could not be saved goes on, and another replica is told of the loss", async () => {
  const [first, second] = await twoReplicas();
  await first.run("import os\nclass Fatal:\n  def __reduce__(self): os._exit(1)\nx = Fatal()");
  expect(await first.run("type(x).__name__")).toMatchObject({ output: "Fatal", stderr: "" });
  expect((await second.run("1")).stderr).toMatch(/earlier variables were lost/);
});

test("a session's own folder lists no mark, and keeps it", async () => {
  const [first, second] = await twoReplicas({ mounts: { "/out": { from: folderWith(), access: "read-write" } } });
  await first.run("import os\nos.system('rm -rf /out/*')\nopen('/out/f', 'w').close()");
  expect(
    (await second.run("import pathlib\n[os.listdir('/out'), list(pathlib.Path('/out').rglob('*'))]")).output,
  ).toEqual([["f"], ["/out/f"]]);
});
