/**
 * The page's one engine, in a worker that starts on first use. Calls run one at a time, in order.
 *
 * A static host cannot send the headers that interrupting Python needs, so aborting a running call ends the worker.
 * The engine keeps nothing that it cannot compute again, so the next call just starts another.
 */
import { LOAD_FAILED, type Reply, type Request } from "./protocol.ts";
import { assetsUrl, runtime } from "./runtime.ts";

export interface Status {
  phase: "idle" | "loading" | "ready" | "failed";
  fraction: number;
}

export interface CallOptions<Progress> {
  signal?: AbortSignal;
  onProgress?: (value: Progress) => void;
}

export { LOAD_FAILED };

/** An aborted call may finish within this time, which is cheaper than a new worker. */
const GRACE_MILLISECONDS = 300;

class Engine {
  #worker: Promise<Worker> | undefined;
  #queue: Promise<unknown> = Promise.resolve();
  #status: Status = { phase: "idle", fraction: 0 };
  #watchers = new Set<(status: Status) => void>();

  warm(): void {
    this.#start().catch(() => {}); // Watchers hear of a failure.
  }

  watch(watcher: (status: Status) => void): () => void {
    this.#watchers.add(watcher);
    watcher(this.#status);
    return () => this.#watchers.delete(watcher);
  }

  call<Result, Progress = never>(name: string, values: object, options: CallOptions<Progress> = {}): Promise<Result> {
    const { signal, onProgress } = options;
    const request: Request = { type: "call", name, json: JSON.stringify(values), wantsProgress: Boolean(onProgress) };
    const result = this.#queue.then(async () => {
      signal?.throwIfAborted();
      const worker = await this.#start();
      signal?.throwIfAborted();
      return this.#exchange<Result, Progress>(worker, request, options);
    });
    this.#queue = result.catch(() => {});
    return new Promise((resolve, reject) => {
      signal?.addEventListener("abort", () => reject(signal.reason));
      result.then(resolve, reject);
    });
  }

  #start(): Promise<Worker> {
    this.#worker ??= this.#load();
    return this.#worker;
  }

  async #load(): Promise<Worker> {
    const onProgress = (fraction: number) => this.#announce({ phase: "loading", fraction });
    onProgress(0);
    const worker = new Worker(new URL(runtime.worker, assetsUrl), { type: "module", name: "engine" });
    try {
      await this.#exchange(worker, { type: "load" }, { onProgress });
    } catch (cause) {
      this.#announce({ phase: "failed", fraction: 0 });
      throw new Error(LOAD_FAILED, { cause });
    }
    this.#announce({ phase: "ready", fraction: 1 });
    return worker;
  }

  #exchange<Result, Progress>(worker: Worker, request: Request, options: CallOptions<Progress>): Promise<Result> {
    const { signal, onProgress } = options;
    const finished = new AbortController();
    return new Promise<Result>((resolve, reject) => {
      const discard = (reason: unknown) => {
        worker.onmessage = null;
        worker.terminate();
        this.#worker = undefined;
        reject(reason);
      };
      const stop = () => {
        if (finished.signal.aborted) return;
        discard(signal?.reason);
        this.warm();
      };
      signal?.addEventListener("abort", () => setTimeout(stop, GRACE_MILLISECONDS), { signal: finished.signal });
      worker.onerror = () => discard(new Error("The engine stopped unexpectedly. Your script is unchanged."));
      worker.onmessage = ({ data }: MessageEvent<Reply>) => {
        if (data.type === "progress") {
          if (!signal?.aborted) onProgress?.(JSON.parse(data.json));
        } else if (data.type === "done") resolve(JSON.parse(data.json));
        else if (data.type === "error") reject(new Error(data.message));
        else discard(new Error(data.message));
      };
      worker.postMessage(request);
    }).finally(() => finished.abort());
  }

  #announce(status: Status): void {
    this.#status = status;
    for (const watcher of this.#watchers) watcher(status);
  }
}

export const engine = new Engine();
