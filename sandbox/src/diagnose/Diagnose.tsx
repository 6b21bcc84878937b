/** The deadlock page: what the reader pastes, how the work stands, and the diagnosis as it grows. */
import { render } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { engine, type Status } from "../engine/client.ts";
import { DIALECTS } from "../source.ts";
import type { Diagnosis } from "./answers.ts";
import { keepTexts, keptTexts, NO_TEXTS, type Texts } from "./kept.ts";
import { Result } from "./Result.tsx";
import { Source } from "./Source.tsx";
import { useDiagnosis, type Work } from "./useDiagnosis.ts";

const STAGES = {
  reproducing: { text: "Looking for a script that gives these locks…", from: 0.1, share: 0.4 },
  shrinking: { text: "Shrinking the script…", from: 0.5, share: 0.1 },
  fixing: { text: "Trying fixes in every order…", from: 0.6, share: 0.4 },
};

export function mount(host: HTMLElement): void {
  host.replaceChildren();
  render(<Diagnose />, host);
}

function Diagnose() {
  const [texts, setTexts] = useState(keptTexts);
  const [asked, setAsked] = useState<Texts>();
  const [problem, setProblem] = useState("");
  const [extrasOpen, setExtrasOpen] = useState(Boolean(texts.schema || texts.log));
  const { work, start, stop } = useDiagnosis();
  const extras = useRef<HTMLDetailsElement>(null);

  function run(given: Texts, pick = 0): void {
    setProblem(given.report.trim() ? "" : "Paste a deadlock report first, or try one of the examples.");
    if (!given.report.trim()) return;
    setAsked(given);
    start(given, pick);
  }

  function change(next: Texts, thenRun: boolean): void {
    setTexts(next);
    setProblem("");
    keepTexts(next);
    if (thenRun && next.report.trim()) run(next);
  }

  function clear(): void {
    change(NO_TEXTS, false);
    stop("idle");
  }

  function addMore(): void {
    setExtrasOpen(true);
    extras.current?.scrollIntoView({ block: "center" });
    extras.current?.querySelector("summary")?.focus();
  }

  useEffect(() => {
    if (texts.report.trim()) run(texts);
  }, []);

  const source = (name: keyof Texts) => ({
    text: texts[name],
    onChange: (text: string, whole: boolean) => change({ ...texts, [name]: text }, whole),
    onError: setProblem,
  });
  const error = problem || work.error;

  return (
    <div id="diagnose" class="dg-root">
      <form
        class="dg-inputs"
        onFocusIn={() => engine.warm()}
        onPointerEnter={() => engine.warm()}
        onKeyDown={(event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && run(texts)}
        onSubmit={(event) => {
          event.preventDefault();
          run(texts);
        }}
      >
        <Source
          label="The deadlock"
          hint={
            "Paste PostgreSQL's log, SHOW ENGINE INNODB STATUS or your application's traceback.\nCut or whole, with any log prefix."
          }
          rows={work.answer ? 4 : 8}
          {...source("report")}
        />
        <details
          class="dg-extras"
          ref={extras}
          open={extrasOpen}
          onToggle={(event) => setExtrasOpen(event.currentTarget.open)}
        >
          <summary>
            Schema and statement log <span>Optional. They turn guesses into findings.</span>
          </summary>
          <div>
            <Source
              label="Schema"
              hint="pg_dump --schema-only, mysqldump --no-data or SHOW CREATE TABLE"
              rows={4}
              {...source("schema")}
            />
            <Source
              label="Statement log"
              hint="The server's, or that of Django, SQLAlchemy or Rails"
              rows={4}
              {...source("log")}
            />
          </div>
        </details>
        <div class="dg-actions">
          <button type="submit" class="le-button primary">
            Diagnose
          </button>
          <button type="button" class="le-button" disabled={work.status !== "running"} onClick={() => stop("stopped")}>
            Stop
          </button>
          <button type="button" class="le-button" disabled={!Object.values(texts).some(Boolean)} onClick={clear}>
            Clear
          </button>
          {!texts.report && <Examples onChoose={(report) => change({ ...NO_TEXTS, report }, true)} />}
        </div>
      </form>
      <div aria-live="polite">
        {error && <p class="dg-problem">{error}</p>}
        <Standing work={work} stale={asked !== texts} />
      </div>
      {work.answer && asked && <Picker found={work.answer.diagnosis} onPick={(pick) => run(asked, pick)} />}
      {work.answer && <Result answer={work.answer} status={work.status} onAddMore={addMore} />}
    </div>
  );
}

/** The two reports that the page itself explains further down. */
function Examples({ onChoose }: { onChoose(report: string): void }) {
  const report = (dialect: string) => document.querySelector(`#${dialect}-report code`)?.textContent ?? "";
  return (
    <span class="dg-examples">
      Try an example:
      {Object.entries(DIALECTS).map(([dialect, name]) => (
        <button key={dialect} type="button" class="sb-link" onClick={() => onChoose(report(dialect))}>
          {name}
        </button>
      ))}
    </span>
  );
}

function Standing({ work: { status, progress, answer }, stale }: { work: Work; stale: boolean }) {
  const [loading, setLoading] = useState<Status>();
  useEffect(() => engine.watch(setLoading), []);
  if (status === "stopped") return <p class="dg-standing">Stopped.{answer && " Below is what had been found."}</p>;
  if (status === "done" && stale)
    return <p class="dg-standing">The text has changed. Press Diagnose to bring this up to date.</p>;
  if (status !== "running") return null;
  const stage = progress && STAGES[progress.stage];
  const isLoading = loading?.phase === "loading";
  return (
    <p class="dg-standing">
      <span>{isLoading ? "Loading the engine…" : (stage?.text ?? "Reading the report…")}</span>
      <progress
        aria-label="Progress"
        value={stage ? stage.from + stage.share * progress.done : 0.1 * (loading?.fraction ?? 0)}
      />
    </p>
  );
}

function Picker({ found: { choices, picked }, onPick }: { found: Diagnosis; onPick(pick: number): void }) {
  if (choices.length < 2) return null;
  return (
    <fieldset class="dg-picker">
      <legend>The text has {choices.length} different deadlocks</legend>
      {choices.map(({ summary, count, time }, index) => (
        <button key={index} type="button" aria-pressed={index === picked} onClick={() => onPick(index)}>
          <b>{count.toLocaleString("en")}×</b>
          <span>{summary}</span>
          <small>{time}</small>
        </button>
      ))}
    </fieldset>
  );
}
