/** The one piece of work whose result is on show. Starting another stops it. */
import { useRef, useState } from "preact/hooks";
import type { Comparison, Run, Search } from "../engine/answers.ts";
import { engine } from "../engine/client.ts";
import { siteUrl } from "../engine/runtime.ts";
import { type Printed, runSnippet } from "../snippet/run.ts";
import { type Preset, type Source, sameSource } from "../source.ts";
import { Director } from "../stage/director.ts";
import { Player } from "../stage/player.ts";
import type { Opening, Staging } from "../stage/scene.ts";

export type View = "timeline" | "stage" | "live" | "orders" | "levels" | "databases";

export interface SearchOptions {
  grain: "statement" | "row";
  retries: number;
  plans?: boolean;
}

export interface Task {
  source: Source;
  view: View;
  options: SearchOptions;
  staging: Staging;
  /** The step to stand on when the timeline is drawn. */
  step?: number;
}

export type Result =
  | { kind: "run"; run: Run }
  | { kind: "stage"; player: Player }
  | { kind: "search"; search: Search }
  | { kind: "comparison"; comparison: Comparison }
  | { kind: "printed"; printed: Printed };

export interface Job {
  task: Task;
  status: "idle" | "running" | "done" | "stopped" | "failed";
  /** Partial while running, and after Stop. */
  result?: Result;
  error?: string;
}

async function perform(task: Task, signal: AbortSignal, show: (partial: Result) => void): Promise<Result> {
  const { script, dialect, language, schema } = task.source;
  if (language === "python") {
    const printed = await runSnippet(script, signal, (sofar) => show({ kind: "printed", printed: sofar }));
    return { kind: "printed", printed };
  }
  switch (task.view) {
    case "timeline":
    case "live": {
      const values = { script, dialect, schema, root: siteUrl, live: task.view === "live" };
      return { kind: "run", run: await engine.call("run", values, { signal }) };
    }
    case "stage": {
      const source = { script, dialect, schema, staging: task.staging };
      const opening = await engine.call<Opening>("opening", source, { signal });
      return { kind: "stage", player: new Player(new Director(source, opening)) };
    }
    case "orders": {
      const onProgress = (search: Search) => show({ kind: "search", search });
      const values = { script, dialect, schema, ...task.options };
      return { kind: "search", search: await engine.call<Search, Search>("search", values, { signal, onProgress }) };
    }
    case "levels":
    case "databases":
      return { kind: "comparison", comparison: await engine.call(task.view, { script, dialect, schema }, { signal }) };
  }
}

/** A preset's timeline need not wait for the engine. */
function foreseen({ source, view }: Task, presets: Preset[]): Result | undefined {
  const run = view === "timeline" && presets.find((preset) => sameSource(preset, source))?.run;
  return run ? { kind: "run", run } : undefined;
}

export function useJob(first: Task, presets: Preset[]) {
  const [job, setJob] = useState<Job>({ task: first, status: "idle" });
  /** The last timeline or stage, which stays up while the next is computed so that the screen does not flash. */
  const [previous, setPrevious] = useState<Job>();
  const running = useRef<AbortController | undefined>(undefined);

  function replace(next: Job): void {
    running.current?.abort();
    setPrevious(undefined);
    setJob(next);
  }

  async function start(task: Task): Promise<void> {
    const shown = job.status === "done" ? job : previous;
    const result = foreseen(task, presets);
    replace({ task, status: "running", result });
    const kind = shown?.result?.kind;
    if (!result && (kind === "run" || kind === "stage") && shown?.task.view === task.view) setPrevious(shown);
    running.current = new AbortController();
    const { signal } = running.current;
    const update = (next: Omit<Job, "task">) => {
      if (signal.aborted) return;
      setPrevious(undefined);
      setJob({ task, ...next });
    };
    try {
      update({
        status: "done",
        result: await perform(task, signal, (partial) => update({ status: "running", result: partial })),
      });
    } catch (error) {
      update({ status: "failed", error: (error as Error).message });
    }
  }

  const stop = () => replace({ ...job, status: "stopped" });
  return { job, shown: previous ?? job, start, stop, replace };
}
