/** The messages between the page and a worker that runs Python. */

/** What Python starts from. The page's engine has a small `library` that holds the start of `engine` too. */
export interface Files<T> {
  interpreter: T;
  library: T;
  methods: T;
  engine?: T;
}

/** What the build publishes. `first` is that small library. */
export type Published = Required<Files<RemoteFile>> & { first: RemoteFile };

export function mapFiles<From, To>(files: Files<From>, change: (file: From) => To): Files<To> {
  const { interpreter, library, methods, engine } = files;
  const changed = { interpreter: change(interpreter), library: change(library), methods: change(methods) };
  return engine ? { ...changed, engine: change(engine) } : changed;
}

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

export const LOAD_FAILED =
  "The engine could not be loaded. If you are online, the site has been updated: reload the page.";
