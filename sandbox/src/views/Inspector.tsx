/** The server's state at the current step. Closed until asked for, and then read from the engine's record. */
import { useLayoutEffect, useState } from "preact/hooks";
import type { Run, State } from "../engine/answers.ts";
import { engine } from "../engine/client.ts";
import type { Task } from "../workbench/useJob.ts";
import { EngineLoading } from "./EngineLoading.tsx";
import { IndexLines } from "./IndexLines.tsx";
import { Locks } from "./Locks.tsx";
import { Versions } from "./Versions.tsx";
import { WaitGraph } from "./WaitGraph.tsx";

const PANELS = { "Row versions": Versions, Locks, "Wait graph": WaitGraph, Indexes: IndexLines };
type Panel = keyof typeof PANELS;

interface Props {
  task: Task;
  run: Run | undefined;
  frame: number | undefined;
  goTo(frame: number): void;
}

export function Inspector({ task, run, frame, goTo }: Props) {
  const [chosen, setChosen] = useState<Panel>();
  const [answer, setAnswer] = useState<{ state: State; sessions: string[]; index: number } | Error>();
  const { script, dialect, schema } = task.source;
  const live = task.view === "live";
  const names = (Object.keys(PANELS) as Panel[]).filter((name) => name !== "Indexes" || dialect === "mysql");
  const ready = run !== undefined && run.frames.length > 0;
  const panel = ready && chosen && names.includes(chosen) ? chosen : undefined;
  const index = frame ?? (run?.frames.length ?? 0) - 1;

  // At the end of most scripts no lock is left, so an open panel starts where there is something to see.
  useLayoutEffect(() => {
    if (run && panel && frame === undefined && !live) goTo((panel === "Wait graph" && run.deadlock) || run.highlight);
  }, [run, panel, frame]);

  useLayoutEffect(() => {
    if (!run || !panel) return setAnswer(undefined);
    let wanted = true;
    engine.call<State>("state", { script, dialect, schema, live, frame: index }).then(
      (state) => wanted && setAnswer({ state, sessions: run.sessions, index }),
      (error: Error) => wanted && setAnswer(error),
    );
    return () => {
      wanted = false;
    };
  }, [run, index, Boolean(panel)]);

  const busy = !(answer instanceof Error) && answer?.index !== index;
  const Shown = panel && PANELS[panel];
  return (
    <section class={panel ? "sb-inspector is-open" : "sb-inspector"} aria-label="Server state">
      <div class="sb-tabs">
        {names.map((name) => (
          <button
            key={name}
            type="button"
            disabled={!ready}
            aria-expanded={name === panel}
            onClick={() => setChosen(name === panel ? undefined : name)}
          >
            {name}
          </button>
        ))}
        {panel && <span class="sb-quiet">{run?.frames[index]?.label}</span>}
      </div>
      {Shown && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
        <section class="sb-panel" aria-label={panel} aria-busy={busy} tabIndex={0}>
          {answer instanceof Error ? <p role="alert">{answer.message}</p> : answer && <Shown {...answer} />}
          {!answer && <EngineLoading />}
        </section>
      )}
    </section>
  );
}
