/** The messages between the page and a worker that runs Python. */

/** What Python starts from. `packs` hold the bytecode of the engine and the library, and only `first` must be there. */
export interface Files<T> {
  interpreter: T;
  start: T;
  packs: { first: T } & Record<string, T>;
}

export function mapFiles<From, To>({ interpreter, start, packs }: Files<From>, change: (file: From) => To): Files<To> {
  const changed = Object.entries(packs).map(([name, pack]) => [name, change(pack)]);
  return { interpreter: change(interpreter), start: change(start), packs: Object.fromEntries(changed) };
}

export function listFiles<T>({ interpreter, start, packs }: Files<T>): T[] {
  return [interpreter, start, ...Object.values(packs)];
}

/** What the build publishes. */
export type Published = Files<RemoteFile>;

export interface RemoteFile {
  name: string;
  bytes: number;
}

export type Request =
  | { type: "load" }
  | { type: "call"; name: string; json: string; wantsProgress: boolean }
  | { type: "load-snippet"; files: Files<ArrayBuffer> }
  | { type: "snippet"; code: string };

/** Every request ends in one `done`, `error` or `broken`. After `broken` the worker is of no more use. */
export type Reply =
  | { type: "progress"; json: string }
  | { type: "done"; json: string }
  | { type: "error"; message: string }
  | { type: "broken"; message: string };

/** Downloads that can wait start this long after the engine, and so after its first result is on the screen. */
export const LATER_MILLISECONDS = 1000;

export const LOAD_FAILED =
  "The engine could not be loaded. If you are online, the site has been updated: reload the page.";
