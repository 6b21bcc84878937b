// Usage: node first.mjs FOLDER LIBRARY WHEEL SCRIPT. Runs the script as the page would. Writes first.zip, with the
// modules that this needed, and methods.bin, with what sitecustomize.py compiled.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { loadPyodide } from "pyodide";

const [folder, library, wheel, script] = process.argv.slice(2);
const beside = (name) => readFileSync(new URL(name, import.meta.url), "utf8");
const pyodide = await loadPyodide({ stdLibURL: library, env: { PYTHONPATH: "/lib/engine.whl" }, fsInit });

async function fsInit(fs) {
  fs.writeFile("/lib/engine.whl", readFileSync(wheel));
}

pyodide.runPython(beside("first.py"));
const sample = JSON.stringify({ script: readFileSync(script, "utf8"), dialect: "postgres" });
pyodide.globals.get("write_first")("/tmp/first.zip", beside("later.py"), sample);
writeFileSync(join(folder, "first.zip"), pyodide.FS.readFile("/tmp/first.zip"));
writeFileSync(join(folder, "methods.bin"), pyodide.FS.readFile("/lib/methods.bin"));
