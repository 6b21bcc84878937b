/** Shows the job: its result in the view that suits it, or why there is none yet. */
import { useLayoutEffect, useRef } from "preact/hooks";
import { LOAD_FAILED } from "../engine/client.ts";
import type { Source } from "../source.ts";
import { ComparisonTable } from "../views/ComparisonTable.tsx";
import { EngineLoading } from "../views/EngineLoading.tsx";
import { Outcomes, SearchSettings } from "../views/Outcomes.tsx";
import { StageView } from "../views/StageView.tsx";
import { type Stepping, stepByKey } from "../views/Stepper.tsx";
import { Timeline } from "../views/Timeline.tsx";
import type { Job, Task, View } from "./useJob.ts";

const VIEWS: Record<View, string> = {
  timeline: "Timeline",
  stage: "Stage",
  live: "Live sessions",
  orders: "Try every order",
  levels: "Isolation levels",
  databases: "Both databases",
};

export function ViewSwitch({ view, summary, onChange }: { view: View; summary?: string; onChange(view: View): void }) {
  return (
    <fieldset class="sb-tabs" aria-label="View">
      {Object.entries(VIEWS).map(([name, label]) => (
        <button key={name} type="button" aria-pressed={name === view} onClick={() => onChange(name as View)}>
          {label}
        </button>
      ))}
      <span class="sb-quiet sb-summary" aria-hidden="true">
        {summary}
      </span>
    </fieldset>
  );
}

interface Props extends Stepping {
  job: Job;
  shown: Job;
  stale: boolean;
  aim: { row?: number } | undefined;
  perform(change?: Partial<Task>): void;
  openVariant(label: string, variant: Partial<Source>): void;
}

function announcement({ status, result }: Job): string {
  if (status !== "done" || !result) return "";
  if (result.kind === "run") return result.run.summary;
  if (result.kind === "stage") return "The stage is set.";
  if (result.kind === "printed") return "The snippet has ended.";
  return result.kind === "search" ? result.search.verdict : result.comparison.verdict;
}

export function ResultPane(props: Props) {
  const { job, shown, stale, frame, aim, goTo, perform, openVariant } = props;
  const { result, task } = shown;
  const scroller = useRef<HTMLDivElement>(null);
  const onKeyDown = result?.kind === "run" ? stepByKey(result.run.frames.length, props) : undefined;

  useLayoutEffect(() => {
    const pane = scroller.current;
    if (!pane || task.step !== undefined) return;
    const newsIsLast = task.view === "live" || pane.querySelector(".tl-refusal");
    pane.scrollTop = newsIsLast ? pane.scrollHeight : 0;
  }, [task, Boolean(result)]);

  // How a snippet ended is said after all that it printed.
  useLayoutEffect(() => {
    const ended = job.status === "stopped" || (result?.kind === "printed" && result.printed.error);
    if (result?.kind === "printed" && ended) scroller.current?.scrollTo(0, scroller.current.scrollHeight);
  }, [job.status]);

  return (
    <>
      {task.view === "orders" && <SearchSettings options={task.options} onChange={(options) => perform({ options })} />}
      <div class="sb-stage">
        {/* biome-ignore lint/a11y/useSemanticElements: a fieldset is for form controls */}
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and takes the keys that step */}
        <div class="sb-scroll" role="group" aria-label="Result" tabIndex={0} ref={scroller} onKeyDown={onKeyDown}>
          {result?.kind === "run" && <Timeline html={result.run.html} {...{ frame, aim, goTo }} />}
          {result?.kind === "stage" && (
            <StageView player={result.player} onChange={(staging) => perform({ staging })} />
          )}
          {result?.kind === "search" && (
            <Outcomes search={result.search} stopped={job.status === "stopped"} open={openVariant} />
          )}
          {result?.kind === "comparison" && <ComparisonTable comparison={result.comparison} open={openVariant} />}
          {result?.kind === "printed" && (
            <pre class="sb-printed">
              {result.printed.output ||
                (job.status === "done" && !result.printed.error && "The snippet printed nothing.")}
              {result.printed.error && <strong>{result.printed.error.message}</strong>}
            </pre>
          )}
          <Standing job={job} hasResult={Boolean(result)} retry={() => perform()} />
        </div>
        {job.status === "running" && <div class="sb-working" />}
        {stale && result && job.status !== "running" && <p class="sb-stale">Edited since this result</p>}
      </div>
      <p class="le-sr" role="status">
        {announcement(job)}
      </p>
    </>
  );
}

function Standing({ job, hasResult, retry }: { job: Job; hasResult: boolean; retry(): void }) {
  switch (job.status) {
    case "idle":
      return <p class="sb-standing">This is Python. It runs, cut off from the network, when you press Run.</p>;
    case "stopped":
      return job.result?.kind === "search" ? null : <p class="sb-standing">Stopped.</p>;
    case "failed":
      return (
        <div class="sb-standing" role="alert">
          <p>{job.error}</p>
          {job.error === LOAD_FAILED && (
            <button type="button" class="le-button" onClick={retry}>
              Retry
            </button>
          )}
        </div>
      );
    case "running":
      if (job.result?.kind === "printed") return <p class="sb-standing">Running. Press Stop to end it.</p>;
      if (hasResult) return null;
      if (job.task.source.language === "python") return <p class="sb-standing">Starting Python…</p>;
      return <EngineLoading />;
    case "done":
      return null;
  }
}
