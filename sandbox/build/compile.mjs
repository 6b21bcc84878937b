// Usage: node compile.mjs FOLDER [WHEEL]. Has Pyodide compile the wheel, or else its own standard library, into the
// folder, so that the host needs no Python 3.14.
import { readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { loadPyodide } from "pyodide";

const [folder, wheel] = process.argv.slice(2);
const input = wheel ?? new URL("sitecustomize.py", import.meta.url);
const outputs = wheel ? [basename(wheel)] : ["start.zip", "library.pack"];

const pyodide = await loadPyodide({ env: { PYTHONNODEBUGRANGES: "1" } });
pyodide.runPython(readFileSync(new URL("compile.py", import.meta.url), "utf8"));
pyodide.FS.writeFile("input", readFileSync(input));
pyodide.globals.get(wheel ? "compile_wheel" : "compile_library")("input", ...outputs);
for (const name of outputs) writeFileSync(join(folder, name), pyodide.FS.readFile(name));
