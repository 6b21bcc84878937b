// Usage: node pack.mjs OUTPUT LIBRARY_FOLDER WHEEL PRESET... Starts Python with the whole library as its first pack,
// and has pack.py write the real packs to OUTPUT.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { loadPyodide } from "pyodide";

const [output, library, wheel, ...presets] = process.argv.slice(2);
const pyodide = await loadPyodide({
  stdLibURL: join(library, "start.zip"),
  env: { PYTHONHASHSEED: "0", PYTHONNODEBUGRANGES: "1" },
  fsInit: async (fs) => {
    fs.writeFile("/lib/first.pack", readFileSync(join(library, "library.pack")));
    fs.writeFile("/lib/engine.whl", readFileSync(wheel));
  },
});

const scripts = presets.map((path) => readFileSync(path, "utf8"));
pyodide.FS.mkdir("/packs");
pyodide.runPython(readFileSync(new URL("pack.py", import.meta.url), "utf8"));
pyodide.globals.get("write_packs")("/packs", "/lib/engine.whl", JSON.stringify(scripts));
for (const name of pyodide.FS.readdir("/packs").filter((each) => each.endsWith(".pack"))) {
  writeFileSync(join(output, name), pyodide.FS.readFile(`/packs/${name}`));
}
