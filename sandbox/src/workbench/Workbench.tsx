/** The sandbox's one screen: the script, what it does, and on demand the server's state at any step. */
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { ReportOffer } from "../diagnose/Offer.tsx";
import type { Mistake } from "../editor/editor.ts";
import { engine } from "../engine/client.ts";
import { warmSnippet } from "../snippet/run.ts";
import { type Preset, type Source, sameSource, sameText, titleOf } from "../source.ts";
import type { Staging } from "../stage/scene.ts";
import { Inspector } from "../views/Inspector.tsx";
import { Landmarks } from "../views/Landmarks.tsx";
import { Prompts } from "../views/Prompts.tsx";
import { Stepper } from "../views/Stepper.tsx";
import { type Notice, NoticeLine } from "./Notice.tsx";
import { ResultPane, ViewSwitch } from "./ResultPane.tsx";
import { SchemaPane } from "./SchemaPane.tsx";
import { ScriptEditor } from "./ScriptEditor.tsx";
import { Toolbar } from "./Toolbar.tsx";
import { type Document, forgetLink, fromPreset, useDocument } from "./useDocument.ts";
import { type Job, type Result, type Task, useJob } from "./useJob.ts";

/** The sandbox's own page, a part's Sandbox tab, or one example in a lesson. */
export type Kind = "page" | "part" | "example";

/** What the address asks for. */
export interface Opening {
  document?: Document;
  problem?: string;
}

interface Props {
  kind: Kind;
  presets: Preset[];
  editor: string;
  first: Document;
  opening: Opening;
  /** Of an example that is on the stage. Its edits are played there too. */
  staging?: Staging;
}

/** The search or comparison from which the script on show was opened. */
interface Origin {
  label: string;
  document: Document;
  job: Job;
}

interface Rewritten {
  script: string;
  step?: number;
  summary?: string;
}

const NO_MISTAKES: Mistake[] = [];

function mistakesIn(result: Result | undefined, { script }: Source): Mistake[] {
  if (result?.kind === "run") return result.run.mistakes;
  if (result?.kind === "search") return result.search.mistakes;
  const error = result?.kind === "printed" && result.printed.error;
  if (!error || !(error.line > 0)) return NO_MISTAKES;
  const lines = script.split("\n", error.line);
  const end = lines.join("\n").length;
  return [{ start: end - (lines.at(-1) ?? "").trimStart().length, end, message: error.message }];
}

export function Workbench({ kind, presets, editor, first, opening, staging }: Props) {
  const { document, opened, open, edit, current } = useDocument(editor, first);
  const firstTask: Task = {
    source: first.source,
    view: "timeline",
    staging: staging ?? { picture: "rows" },
    options: { grain: "statement", retries: 0 },
  };
  const { job, shown, start, stop, replace } = useJob(firstTask, presets);
  const [notice, setNotice] = useState<Notice>();
  const [origin, setOrigin] = useState<Origin>();
  const [stepped, setStepped] = useState<{ task: Task; frame: number; row?: number }>();
  const resultPane = useRef<HTMLElement>(null);

  const { source } = document;
  const isSql = source.language === "sql";
  const stale = !sameSource(source, shown.task.source);
  const run = shown.result?.kind === "run" ? shown.result.run : undefined;
  const asked = run?.frames.findIndex(({ step }) => step === shown.task.step) ?? -1;
  const aim = stepped?.task === shown.task ? stepped : undefined;
  const frame = aim?.frame ?? (asked < 0 ? undefined : asked);
  const at = frame === undefined ? undefined : run?.frames[frame];
  const mistakes = useMemo(() => {
    const all = mistakesIn(shown.result, shown.task.source);
    return { schema: all.filter(({ inSchema }) => inSchema), script: all.filter(({ inSchema }) => !inSchema) };
  }, [shown]);

  const goTo = (index: number, row?: number) => setStepped({ task: shown.task, frame: index, row });
  const complain = (error: Error) => setNotice({ text: error.message, error: true });

  function perform(change: Partial<Task> = {}): void {
    setNotice(undefined);
    start({ ...job.task, source: current(), step: undefined, ...change });
  }

  /** SQL is harmless and runs at once. Python runs only when the reader says so. */
  function load(next: Document, view: Task["view"] = staging ? "stage" : "timeline"): void {
    open(next);
    setOrigin(undefined);
    if (next.source.language === "sql") {
      perform({ view });
    } else {
      replace({ task: { ...job.task, source: next.source, view: "timeline" }, status: "idle" });
      warmSnippet();
    }
  }

  function choose(next: Document, view?: Task["view"]): void {
    forgetLink();
    load(next, view);
  }

  function openVariant(label: string, variant: Partial<Source>): void {
    choose(fromPreset({ ...shown.task.source, ...variant, title: `${titleOf(source, document.original)}: ${label}` }));
    setOrigin({ label, document, job });
    resultPane.current?.querySelector<HTMLElement>(".sb-scroll")?.focus({ preventScroll: true });
  }

  function goBack({ document: earlier, job: finished }: Origin): void {
    open(earlier);
    replace(finished.status === "running" ? { ...finished, status: "stopped" } : finished);
    setOrigin(undefined);
  }

  async function rewrite(name: string, values: object): Promise<Rewritten> {
    const before = current();
    const { script, dialect } = before;
    const after = await engine.call<Rewritten>(name, { script, dialect, ...values });
    if (current() !== before) throw new Error("The script changed meanwhile. Try again.");
    return after;
  }

  async function change(name: "move" | "send", values: object): Promise<void> {
    const { script, step } = await rewrite(name, values);
    edit({ script });
    perform({ step });
  }

  /** The smaller script opens as a new one, so the reader's own stays among the drafts. */
  function shrink(): void {
    setNotice({ text: "Shrinking…" });
    rewrite("shrink", { schema: source.schema }).then(({ script, summary = "" }) => {
      if (script !== source.script)
        choose(fromPreset({ ...source, script, title: `${titleOf(source, document.original)}, shrunk` }));
      setNotice({ text: summary });
    }, complain);
  }

  async function clearSteps(): Promise<void> {
    const { script } = await rewrite("setup", {});
    choose(fromPreset({ ...current(), script, title: "Live sessions" }), "live");
  }

  function convert(script: string): void {
    edit({ script });
    perform();
  }

  function runAsked(): void {
    perform();
    // On a narrow screen the result is below the editor. A lesson's example is sized to show both.
    const pane = resultPane.current;
    const room = kind === "example" ? 160 : innerHeight * 0.4;
    if (pane && pane.getBoundingClientRect().top > innerHeight - room) pane.scrollIntoView({ block: "nearest" });
  }

  useLayoutEffect(() => {
    if (opening.document) load(opening.document);
    if (opening.problem) setNotice({ text: opening.problem, error: true });
  }, [opening]);

  const canMove = at?.lines && !stale && job.status === "done";
  const move = canMove ? (by: -1 | 1) => change("move", { step: at.step, by }).catch(complain) : undefined;

  return (
    <div class={`sb-root sb-${kind}`}>
      <Toolbar
        {...{ kind, presets, document, choose }}
        running={job.status === "running"}
        onRun={runAsked}
        onStop={stop}
        onDialect={(dialect) => perform({ source: edit({ dialect }) })}
        onNotice={setNotice}
      />
      <NoticeLine notice={notice} unsaved={document.unsaved} onClose={() => setNotice(undefined)} />
      {isSql && <ReportOffer text={source.script} schema={source.schema} />}
      {run?.converted && !stale && (
        <p class="sb-notice" role="status">
          <span>This script names its sessions with prompts or comments. The sandbox needs labels, such as A:.</span>
          <button type="button" class="le-button primary" onClick={() => convert(run.converted ?? "")}>
            Convert it
          </button>
        </p>
      )}
      <div class="sb-panes">
        <div class="sb-sources" key={opened}>
          {isSql && (kind !== "example" || source.schema) && (
            <SchemaPane
              source={source}
              mistakes={stale ? NO_MISTAKES : mistakes.schema}
              onChange={(schema) => schema !== (current().schema ?? "") && edit({ schema })}
              onRun={runAsked}
              onError={complain}
            />
          )}
          <ScriptEditor
            source={source}
            mistakes={stale ? NO_MISTAKES : mistakes.script}
            lines={(!stale && at?.lines) || undefined}
            takeFocus={kind === "example" && opened <= 1}
            onChange={(script) => script !== current().script && edit({ script })}
            onRun={runAsked}
          />
        </div>
        <section class="sb-result" ref={resultPane} aria-label="Transcript" aria-busy={job.status === "running"}>
          {isSql && <ViewSwitch view={job.task.view} summary={run?.summary} onChange={(view) => perform({ view })} />}
          {origin && job.task.view === "timeline" && sameText(source, document.original) && (
            <p class="sb-banner">
              <span>Showing {origin.label}.</span>
              <button type="button" class="sb-link" onClick={() => goBack(origin)}>
                Back to the {origin.job.task.view === "orders" ? "outcomes" : "comparison"}
              </button>
            </p>
          )}
          {run && shown.task.view === "timeline" && kind !== "example" && (
            <Landmarks landmarks={run.landmarks} goTo={goTo} onShrink={!stale ? shrink : undefined} />
          )}
          <ResultPane {...{ job, shown, stale, frame, aim, goTo, move, perform, openVariant }} />
          {run && shown.task.view === "live" && (
            <Prompts
              prompts={run.prompts}
              sessions={run.sessions}
              send={(session, text) => change("send", { session, text, schema: source.schema })}
              onClear={() => clearSteps().catch(complain)}
            />
          )}
          {run && shown.task.view === "timeline" && run.frames.length > 1 && (
            <Stepper frames={run.frames} {...{ frame, goTo, move }} />
          )}
        </section>
        {isSql && !(kind === "example" && job.task.view === "stage") && (
          <Inspector task={shown.task} {...{ run, frame, goTo }} />
        )}
      </div>
    </div>
  );
}
