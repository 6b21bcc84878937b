/** Starts Pyodide, with the engine importable, from these responses. It asks for nothing else. */
import { loadPyodide, type PyodideAPI } from "pyodide";
// @ts-expect-error Pyodide ships no types for its Emscripten module.
import createPyodideModule from "pyodide/pyodide.asm.mjs";
import { info } from "pyodide/pyodide-lock.json";
import type { Files } from "./protocol.ts";

const INDEX = "file:///pyodide/";

const bytesOf = async (file: Promise<Response>) => new Uint8Array(await (await file).arrayBuffer());

export async function startPython(files: Files<Promise<Response>>): Promise<PyodideAPI> {
  // Pyodide fetches fixed names, and ours are hashed, or arrive by message.
  const { fetch } = globalThis;
  globalThis.fetch = (url) => (String(url).endsWith(".wasm") ? files.interpreter : files.start);
  const pyodide = await loadPyodide({
    indexURL: INDEX,
    packageBaseUrl: INDEX,
    lockFileContents: JSON.stringify({ info, packages: {} }),
    createPyodideModule,
    env: { PYTHONHASHSEED: "0" },
    fsInit: async (fs) => {
      for (const [name, pack] of Object.entries(files.packs)) fs.writeFile(`/lib/${name}.pack`, await bytesOf(pack));
    },
  });
  globalThis.fetch = fetch;
  return pyodide;
}
