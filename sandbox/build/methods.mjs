// Usage: node methods.mjs OUTPUT LIBRARY WHEEL. Starts the engine once, and saves what sitecustomize.py compiled.
import { readFileSync, writeFileSync } from "node:fs";
import { loadPyodide } from "pyodide";

const [output, library, wheel] = process.argv.slice(2);
const pyodide = await loadPyodide({ stdLibURL: library, env: { PYTHONPATH: "/lib/engine.whl" }, fsInit });

async function fsInit(fs) {
  fs.writeFile("/lib/engine.whl", readFileSync(wheel));
}

pyodide.runPython(`
import marshal, zlib
from sitecustomize import METHODS, compiled
from lesson_engine.browser.bridge import warm
warm()
METHODS.write_bytes(zlib.compress(marshal.dumps(compiled)))
`);
writeFileSync(output, pyodide.FS.readFile("/lib/methods.bin"));
