/** The cause, the reproduction and the fixes. A guess always carries its mark. */
import type { Diagnosis, Fix, Guess, Step } from "./answers.ts";
import { Copy, Name, OpenInSandbox, Prose, Sql, useSessionClass } from "./pieces.tsx";

const ORIGINS: Record<Step["origin"], string> = {
  report: "from the report",
  log: "from the log",
  guess: "",
  frame: "",
  aid: "forces the order",
};

export function Cause({ found: { findings, guesses } }: { found: Diagnosis }) {
  return (
    <>
      {findings.length > 0 && (
        <div class="dg-card is-found">
          <span class="dg-badge is-ok">From your statements</span>
          {findings.map((text) => (
            <p key={text}>
              <Prose text={text} />
            </p>
          ))}
        </div>
      )}
      {guesses.length > 0 && (
        <p>
          A report does not show the statements that took the locks. These guesses give the same locks as yours, so
          check which one your code does.
        </p>
      )}
      <div class="dg-guesses">
        {guesses.map((guess, index) => (
          <GuessCard key={index} {...guess} />
        ))}
      </div>
    </>
  );
}

function GuessCard({ claim, leads }: Guess) {
  const lead = ({ sql, look_for }: Guess["leads"][number]) => (
    <div class="dg-lead" key={look_for}>
      {sql && <Sql sql={sql} />}
      <p>
        <b>Look for</b> {look_for}.
      </p>
    </div>
  );
  const others = leads.slice(1);
  return (
    <div class="dg-card is-guess">
      <span class="dg-badge is-guess">Guess</span>
      <p>
        <Prose text={claim} />
      </p>
      {leads.slice(0, 1).map(lead)}
      {others.length > 0 && (
        <details>
          <summary>
            {others.length > 1 ? `${others.length} other statements fit` : "One other statement fits"} as well
          </summary>
          {others.map(lead)}
        </details>
      )}
    </div>
  );
}

export function Reproduction({ found: { steps, script, dialect } }: { found: Diagnosis }) {
  const classOf = useSessionClass();
  return (
    <>
      <ol class="dg-steps">
        {steps.map(({ number, session, sql, origin, outcome }, index) => (
          <li key={index} class={`${classOf(session)} is-${origin}`}>
            <small>{number || ""}</small>
            <Name name={session} />
            <Sql sql={sql} />
            <span class="dg-marks">
              {origin === "guess" ? <span class="dg-badge is-guess">Guess</span> : <small>{ORIGINS[origin]}</small>}
              {outcome && <span class={`dg-badge ${outcome === "deadlock" ? "is-error" : "is-wait"}`}>{outcome}</span>}
            </span>
          </li>
        ))}
      </ol>
      <div class="dg-row">
        <OpenInSandbox {...{ script, dialect }} label="Open in the sandbox" />
        <Copy text={script} label="Copy the script" />
      </div>
      <details>
        <summary>The whole script, with its tables and rows</summary>
        <pre class="dg-text">{script}</pre>
      </details>
    </>
  );
}

export function FixCard({ fix, found }: { fix: Fix; found: Diagnosis }) {
  return (
    <div class="dg-card dg-fix">
      <div class="dg-row">
        <h4>{fix.title}</h4>
        <span class="dg-badge is-ok">{found.guesses.length ? "Proved, if the guess is right" : "Proved"}</span>
      </div>
      <p>{fix.why}</p>
      <div class="dg-diff">
        {fix.diff.map(({ sign, session, sql }, index) => (
          <div key={index} class={{ "+": "is-added", "-": "is-removed", " ": "" }[sign]}>
            <b>{sign === "-" ? "−" : sign}</b>
            {session ? <Name name={session} /> : <span />}
            <Sql sql={sql} />
          </div>
        ))}
      </div>
      <p class="dg-quiet">{fix.proof}</p>
      <div class="dg-row">
        <OpenInSandbox script={fix.script} dialect={found.dialect} label="Open the fix in the sandbox" />
      </div>
    </div>
  );
}

export function Fetch({ found: { missing }, onAddMore }: { found: Diagnosis; onAddMore(): void }) {
  return (
    <>
      {missing.map(({ text, code }) => (
        <div class="dg-advice" key={text}>
          <p>{text}</p>
          <pre class="dg-text">{code}</pre>
        </div>
      ))}
      <button type="button" class="le-button" onClick={onAddMore}>
        Add a schema or a log
      </button>
    </>
  );
}
