/** `<lesson-lab>`: runs the contention simulation again when a slider moves, and narrows each bar's spread as it runs. */
import { engine } from "../engine/client.ts";
import { find, findAll } from "./dom.ts";

type Bar = { value: number; low: number; high: number; text: string; spread: string };
type Lab = { bars: Record<string, Record<string, Bar>>; verdict: string | null };

export class LessonLab extends HTMLElement {
  #sliders = findAll<HTMLInputElement>(this, "input");
  #plots = findAll(this, ".lab-plot");
  #status = find(this, ".lab-status");
  #running = false;

  connectedCallback(): void {
    for (const slider of this.#sliders) {
      slider.disabled = false;
      slider.addEventListener("focus", () => engine.warm());
      slider.addEventListener("input", () => {
        slider.ariaValueText = String(settingOf(slider));
        find(slider.parentElement, "b").textContent = slider.ariaValueText;
        for (const bar of findAll(this, "[data-strategy]")) bar.classList.add("is-stale");
        this.#run();
      });
    }
  }

  #settings(): Record<string, number> {
    return Object.fromEntries(this.#sliders.map((slider) => [slider.name, settingOf(slider)]));
  }

  /** Runs until there is a verdict. A result for settings that have changed meanwhile is dropped. */
  async #run(): Promise<void> {
    if (this.#running) return;
    this.#running = true;
    const unwatch = engine.watch(({ phase }) => {
      this.#status.textContent = phase === "ready" ? "Simulating until the spreads settle…" : "Loading the engine…";
    });
    try {
      let verdict: string | null = null;
      while (!verdict) {
        const settings = this.#settings();
        const lab = await engine.call<Lab>("contention", settings);
        if (JSON.stringify(settings) !== JSON.stringify(this.#settings())) continue;
        for (const plot of this.#plots) draw(plot, lab);
        verdict = lab.verdict;
      }
      this.#status.textContent = verdict;
    } catch (error) {
      this.#status.textContent = (error as Error).message;
    } finally {
      unwatch();
      this.#running = false;
    }
  }
}

function draw(plot: HTMLElement, lab: Lab): void {
  let most = 1;
  for (const row of findAll(plot, "[data-strategy]")) {
    const bar = lab.bars[row.dataset.strategy ?? ""]?.[plot.dataset.measure ?? ""];
    if (!bar) continue;
    row.classList.remove("is-stale");
    for (const size of ["value", "low", "high"] as const) row.style.setProperty(`--${size}`, String(bar[size]));
    find(row, "span").textContent = bar.text;
    find(row, "small").textContent = bar.spread;
    most = Math.max(most, bar.high);
  }
  plot.style.setProperty("--most", String(most));
}

function settingOf(slider: HTMLInputElement): number {
  return Number(slider.dataset.stops?.split(" ")[slider.valueAsNumber]);
}
