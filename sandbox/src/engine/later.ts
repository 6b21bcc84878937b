/** The packs that a first run does not need. They are fetched after it, or when something is imported from them. */
import type { PyodideAPI } from "pyodide";
import type { RemoteFile } from "./protocol.ts";

export const NOT_ARRIVED = "did not arrive whole";

export class LaterPacks {
  #missing: Map<string, RemoteFile>;
  #prefetching = false;
  #python: PyodideAPI;

  constructor(python: PyodideAPI, packs: Record<string, RemoteFile>) {
    this.#python = python;
    this.#missing = new Map(Object.entries(packs));
  }

  /** All but the rest of the standard library, which is there for snippets. */
  async prefetch(): Promise<void> {
    if (this.#prefetching) return;
    this.#prefetching = true;
    for (const [name, file] of this.#missing) {
      try {
        if (name !== "library") this.#keep(name, await (await fetch(file.name)).arrayBuffer());
      } catch {
        // An import that needs it will try again, and report the failure.
      }
    }
  }

  /** An import cannot wait for a promise. A worker may block. */
  fetchNow(name: string): void {
    const request = new XMLHttpRequest();
    request.open("GET", this.#missing.get(name)?.name ?? name, false);
    request.responseType = "arraybuffer";
    try {
      request.send();
    } finally {
      this.#keep(name, request.response);
    }
  }

  #keep(name: string, bytes: ArrayBuffer | null): void {
    const file = this.#missing.get(name);
    if (!file) return;
    if (bytes?.byteLength !== file.bytes) throw new Error(`${file.name} ${NOT_ARRIVED}`);
    this.#python.FS.writeFile(`/lib/${name}.pack`, new Uint8Array(bytes));
    this.#missing.delete(name);
  }
}
