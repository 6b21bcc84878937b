/** `<lesson-migration>`: reviews what is in its form. The build has already reviewed the example that it starts with. */
import { engine } from "../engine/client.ts";
import { siteUrl } from "../engine/runtime.ts";
import { shareLink } from "../keep/share.ts";
import { button, element, find, findAll } from "../lesson/dom.ts";
import type { Dialect } from "../source.ts";

const KEY = "lesson-engine.migration";
const VERSION = 1;
const TEXTS = ["schema", "migration", "application", "dialect"] as const;

type Input = Record<(typeof TEXTS)[number], string> & { single_transaction: boolean };

export class LessonMigration extends HTMLElement {
  #form = find<HTMLFormElement>(this, "form");
  #result = find(this, ".review-result");
  #status = find(this, ".review-status");
  #submit = find<HTMLButtonElement>(this, "[type=submit]");
  #running: AbortController | undefined;

  connectedCallback(): void {
    find<HTMLFieldSetElement>(this, "fieldset").disabled = false;
    this.#form.addEventListener("focusin", () => engine.warm());
    this.#form.addEventListener("input", () => this.#edited());
    this.#form.addEventListener("submit", (event) => {
      event.preventDefault();
      if (this.#running) this.#running.abort();
      else this.#review();
    });
    this.#finish(this.#input());
    this.#restore();
  }

  #field(name: string): HTMLInputElement {
    return find(this.#form, `[name=${name}]`);
  }

  #input(): Input {
    const texts = Object.fromEntries(TEXTS.map((name) => [name, this.#field(name).value]));
    return { ...texts, single_transaction: this.#field("single_transaction").checked } as Input;
  }

  /** A verdict must never stand beside text that it was not made for. */
  #edited(): void {
    this.#running?.abort();
    this.#result.replaceChildren();
    this.#status.textContent = "";
    try {
      sessionStorage.setItem(KEY, JSON.stringify({ version: VERSION, ...this.#input() }));
    } catch {
      this.#status.textContent = "This is too long for the browser to keep, so a reload will lose it.";
    }
  }

  #restore(): void {
    let kept: Input & { version: number };
    try {
      kept = JSON.parse(sessionStorage.getItem(KEY) ?? "");
    } catch {
      return; // Nothing was kept, or the browser forbids storage.
    }
    if (kept?.version !== VERSION) return;
    for (const name of TEXTS) this.#field(name).value = kept[name];
    this.#field("single_transaction").checked = kept.single_transaction;
    this.#review();
  }

  async #review(): Promise<void> {
    const input = this.#input();
    this.#running = new AbortController();
    const { signal } = this.#running;
    this.#result.replaceChildren();
    this.#submit.textContent = "Stop";
    const unwatch = engine.watch(({ phase }) => {
      this.#status.textContent = phase === "ready" ? "Reviewing…" : "Loading the engine…";
    });
    const onProgress = (states: number) => {
      this.#status.textContent = `Trying orders with the application: ${states.toLocaleString("en")} states so far…`;
    };
    try {
      // The engine escapes the reader's text.
      this.#result.innerHTML = await engine.call("review", { ...input, root: siteUrl }, { signal, onProgress });
      this.#status.textContent = "";
      this.#finish(input);
    } catch (error) {
      this.#status.textContent = signal.aborted ? "Stopped." : (error as Error).message;
    } finally {
      unwatch();
      this.#submit.textContent = "Review";
      this.#running = undefined;
    }
  }

  async #finish({ schema, dialect }: Input): Promise<void> {
    for (const sql of findAll(this.#result, ".review-safer")) {
      const copy = button("Copy the safer form", async () => {
        await navigator.clipboard.writeText(sql.textContent ?? "");
        copy.textContent = "Copied";
      });
      sql.after(copy);
    }
    for (const order of findAll(this.#result, "[data-script]")) {
      const script = order.dataset.script ?? "";
      const href = await shareLink({ script, schema, dialect: dialect as Dialect, language: "sql" });
      order.append(element("a", { href, className: "le-button" }, "Open this order in the sandbox"));
    }
  }
}
