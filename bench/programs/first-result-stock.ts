import { loadPyodide } from "pyodide";

console.log((await loadPyodide()).runPython("sum(range(100))"));
