/** The worker. One copy runs the engine for the page; another, locked away and used once, runs a Python snippet. */
import type { PyodideAPI } from "pyodide";
import { LaterPacks, NOT_ARRIVED } from "./later.ts";
import {
  type Files,
  LATER_MILLISECONDS,
  LOAD_FAILED,
  listFiles,
  mapFiles,
  type Published,
  type RemoteFile,
  type Reply,
  type Request,
} from "./protocol.ts";
import { startPython } from "./python.ts";

declare const FILES: Published;

const { first, ...laterPacks } = FILES.packs;

let python: PyodideAPI;
let later: LaterPacks;

const reply = (message: Reply) => postMessage(message);
const progress = (json: string) => reply({ type: "progress", json });

/** Pyodide hangs on a file that is missing or cut short, so each download is also counted and checked here. */
async function load(files: Files<RemoteFile>): Promise<void> {
  const total = listFiles(files).reduce((sum, file) => sum + file.bytes, 0);
  let received = 0;
  const checks: Promise<void>[] = [];

  async function check(response: Response, file: RemoteFile): Promise<void> {
    let bytes = 0;
    const count = (chunk: Uint8Array) => {
      bytes += chunk.length;
      received += chunk.length;
      progress(String(received / total));
    };
    if (response.ok) await response.body?.pipeTo(new WritableStream({ write: count }));
    if (bytes !== file.bytes) throw new Error(`${file.name} ${NOT_ARRIVED}`);
  }

  function download(file: RemoteFile): Promise<Response> {
    const response = fetch(file.name);
    checks.push(response.then((arrived) => check(arrived.clone(), file)));
    // A failure is the check's to report.
    return response.catch(() => new Promise(() => {}));
  }

  const starting = startPython(mapFiles(files, download));
  [python] = await Promise.all([starting, ...checks]);
  later = new LaterPacks(python, laterPacks);
  python.pyimport("sitecustomize").started((name: string) => later.fetchNow(name));
  python.pyimport("lesson_engine.browser.bridge").warm();
}

// The engine does not wait to be asked, as no message reaches a new worker while the page is busy drawing itself.
const loaded = self.name === "engine" ? load({ ...FILES, packs: { first } }) : undefined;
loaded?.catch(() => {}); // The "load" request hears of a failure.

async function serve(request: Request): Promise<string> {
  switch (request.type) {
    case "load":
      await loaded;
      return "null";
    case "call": {
      const bridge = python.pyimport("lesson_engine.browser.bridge");
      setTimeout(() => later.prefetch(), LATER_MILLISECONDS);
      return bridge.call(request.name, request.json, request.wantsProgress ? progress : undefined);
    }
    case "load-snippet": {
      const headers = { "Content-Type": "application/wasm" };
      python = await startPython(mapFiles(request.files, async (file) => new Response(file, { headers })));
      python.pyimport("sitecustomize").started(undefined);
      python.pyimport("lesson_engine.browser.snippet");
      return "null";
    }
    case "snippet":
      return python.pyimport("lesson_engine.browser.snippet").run(request.code, progress);
  }
}

/** The browser's stack is smaller than Python's, and running out of it ends the interpreter. */
function inWords(error: unknown): string {
  const cause = String(error).trim().split("\n").at(-1) ?? "";
  if (cause.includes(NOT_ARRIVED)) return LOAD_FAILED;
  return /call stack|too much recursion/.test(cause)
    ? "This is nested too deeply to run in a browser."
    : `Python failed on this, through a fault of ours (${cause}).`;
}

addEventListener("message", async ({ data }: MessageEvent<Request>) => {
  try {
    const json = await serve(data);
    // The bridge marks a sentence for the reader with a character that cannot start JSON.
    reply(json.startsWith("!") ? { type: "error", message: json.slice(1) } : { type: "done", json });
  } catch (error) {
    reply({ type: "broken", message: inWords(error) });
  }
});
