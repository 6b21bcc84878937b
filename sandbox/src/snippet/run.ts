/** Runs a Python snippet in a Pyodide that is used once, so no run can change what a later one prints. */
import { LOAD_FAILED } from "../engine/client.ts";
import { listFiles, mapFiles, type RemoteFile } from "../engine/protocol.ts";
import { assetsUrl, runtime } from "../engine/runtime.ts";
import { type IsolatedWorker, startIsolated } from "./frame.ts";

export interface Printed {
  output: string;
  error?: { message: string; line: number };
}

/** Drawing every write as it comes would freeze the page. */
const REDRAW_MILLISECONDS = 200;

/** Started ahead of the run that will use it. */
let spare: Promise<IsolatedWorker> | undefined;

async function download(name: string): Promise<Response> {
  const response = await fetch(new URL(name, assetsUrl)).catch(() => undefined);
  if (!response?.ok) throw new Error(LOAD_FAILED);
  return response;
}

async function start(): Promise<IsolatedWorker> {
  const bytes = async ({ name }: RemoteFile) => (await download(name)).arrayBuffer();
  const [code, contents] = await Promise.all([
    download(runtime.worker).then((response) => response.text()),
    Promise.all(listFiles(runtime.files).map(async (file) => [file, await bytes(file)] as const)),
  ]);
  const arrived = new Map(contents);
  const files = mapFiles(runtime.files, (file) => arrived.get(file) as ArrayBuffer);
  return startIsolated(code, { type: "load-snippet", files });
}

export function warmSnippet(): void {
  spare ??= start();
  spare.catch(() => {
    spare = undefined;
  });
}

export async function runSnippet(code: string, signal: AbortSignal, show: (sofar: Printed) => void): Promise<Printed> {
  const starting = spare ?? start();
  spare = undefined;
  const worker = await starting;
  let output = "";
  let redraw: number | undefined;
  const print = (json: string) => {
    output += String(JSON.parse(json));
    redraw ??= setTimeout(() => {
      redraw = undefined;
      show({ output });
    }, REDRAW_MILLISECONDS);
  };
  try {
    signal.throwIfAborted();
    show({ output });
    const error = await new Promise<string>((resolve, reject) => {
      signal.addEventListener("abort", () => reject(signal.reason));
      worker.ask({ type: "snippet", code }, print).then(resolve, reject);
    }).then(JSON.parse);
    return error ? { output, error: { message: String(error.message), line: Number(error.line) } } : { output };
  } finally {
    clearTimeout(redraw);
    worker.end();
    warmSnippet();
  }
}
