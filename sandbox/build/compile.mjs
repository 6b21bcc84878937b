// Usage: node compile.mjs OUTPUT [WHEEL]. Has Pyodide compile the wheel, or else its own standard library, so that the
// host needs no Python 3.14.
import { readFileSync, writeFileSync } from "node:fs";
import { loadPyodide } from "pyodide";

const [output, wheel] = process.argv.slice(2);
const pyodide = await loadPyodide();
pyodide.runPython(readFileSync(new URL("compile.py", import.meta.url), "utf8"));
pyodide.FS.writeFile("/tmp/input", readFileSync(wheel ?? new URL("sitecustomize.py", import.meta.url)));
pyodide.globals.get(wheel ? "compile_wheel" : "compile_library")("/tmp/input", "/tmp/output");
writeFileSync(output, pyodide.FS.readFile("/tmp/output"));
