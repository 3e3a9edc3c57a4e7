import { expect, test } from "vitest";
import { analyst } from "../support/analyst.js";

/** As much of matplotlib as the guest uses. The native tests draw with the real one. */
const PYPLOT = `
import sys, types
managers = []
class Figure:
    stale = True
    def get_children(self): return ["background", "axes"]
    def savefig(self, file, **options): file.write(backend.encode())
    def show(self): raise NotImplementedError
def figure(): managers.append(types.SimpleNamespace(num=len(managers), canvas=types.SimpleNamespace(figure=Figure())))
def close(figure): managers[:] = [one for one in managers if one.canvas.figure is not figure]
def show(): raise NotImplementedError
def switch_backend(name): globals().update(backend=name)
sys.modules["matplotlib._pylab_helpers"] = types.SimpleNamespace(Gcf=types.SimpleNamespace(get_all_fig_managers=managers.copy))`;

test("a figure that is shown, and one that is left open, become artifacts", async () => {
  const code = `import os
os.mkdir("matplotlib")
with open("matplotlib/pyplot.py", "w") as file: file.write(${JSON.stringify(PYPLOT)})
import matplotlib.pyplot as plt
plt.figure(); plt.show(); plt.figure()`;
  const runner = analyst([code, "1"], { mode: "repl" });
  expect(await runner.turn()).toMatchObject([
    { stderr: "", files: [{ name: "figure-1.png" }, { name: "figure-2.png" }] },
  ]);
  expect(await runner.turn()).toMatchObject([{ files: [] }]);
  expect(await runner.text("figure-2.png")).toBe("agg");
});
