/** The whole engine and the whole library. A first run needs neither, so they are fetched after it, or when imported. */
import type { PyodideAPI } from "pyodide";
import type { RemoteFile } from "./protocol.ts";

type Role = "engine" | "library";

export const NOT_ARRIVED = "did not arrive whole";

export class LaterFiles {
  #present = new Set<Role>();
  #prefetching = false;
  #python: PyodideAPI;
  #files: Record<Role, RemoteFile>;

  constructor(python: PyodideAPI, files: Record<Role, RemoteFile>) {
    this.#python = python;
    this.#files = files;
    python.pyimport("later").install((role: Role) => this.#pathOf(role));
  }

  async prefetch(): Promise<void> {
    if (this.#prefetching) return;
    this.#prefetching = true;
    for (const role of ["engine", "library"] as const) {
      try {
        if (!this.#present.has(role)) this.#keep(role, await (await fetch(this.#files[role].name)).arrayBuffer());
      } catch {
        // An import that needs it will try again, and report the failure.
      }
    }
  }

  /** An import cannot wait for a promise. A worker may block. */
  #pathOf(role: Role): string {
    if (!this.#present.has(role)) {
      const request = new XMLHttpRequest();
      request.open("GET", this.#files[role].name, false);
      request.responseType = "arraybuffer";
      try {
        request.send();
      } finally {
        this.#keep(role, request.response);
      }
    }
    return `/lib/later-${role}.zip`;
  }

  #keep(role: Role, bytes: ArrayBuffer | null): void {
    if (this.#present.has(role)) return;
    if (bytes?.byteLength !== this.#files[role].bytes) throw new Error(`${this.#files[role].name} ${NOT_ARRIVED}`);
    this.#python.FS.writeFile(`/lib/later-${role}.zip`, new Uint8Array(bytes));
    this.#present.add(role);
  }
}
