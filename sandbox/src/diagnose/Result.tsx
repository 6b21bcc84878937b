/** A diagnosis, in the order in which it is found: what the report says, why, the script, and the fixes. */
import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import { siteUrl } from "../engine/runtime.ts";
import type { Answer, Diagnosis } from "./answers.ts";
import { Cycle } from "./Cycle.tsx";
import { Prose, Shown } from "./pieces.tsx";
import { Sharing, useMasking } from "./Sharing.tsx";
import { Cause, Fetch, FixCard, Reproduction } from "./sections.tsx";
import type { Work } from "./useDiagnosis.ts";

function Section({ id, title, children }: { id: string; title: string; children: ComponentChildren }) {
  return (
    <section class="dg-section" aria-labelledby={id}>
      <h3 id={id}>{title}</h3>
      {children}
    </section>
  );
}

function Verdict({ found: { script, guesses, fixes, retry }, status }: { found: Diagnosis; status: Work["status"] }) {
  const marks = [
    script && { to: "script", tone: "is-ok", text: "Reproduced" },
    script && {
      to: "cause",
      ...(guesses.length ? { tone: "is-guess", text: "The cause is a guess" } : { tone: "is-ok", text: "Cause found" }),
    },
    !script && status === "done" && { to: "fetch", tone: "is-wait", text: "Not reproduced" },
    fixes.length > 0 && {
      to: "fixes",
      tone: "is-ok",
      text: fixes.length > 1 ? `${fixes.length} proved fixes` : "1 proved fix",
    },
    script && retry && !fixes.length && { to: "fixes", tone: "is-wait", text: "No fix proved: retry" },
  ];
  return (
    <div class="dg-row dg-verdict">
      {marks.map(
        (mark) =>
          mark && (
            <button
              key={mark.to}
              type="button"
              class={`dg-badge ${mark.tone}`}
              onClick={() => document.getElementById(`dg-${mark.to}`)?.scrollIntoView()}
            >
              {mark.text}
            </button>
          ),
      )}
    </div>
  );
}

export function Result({ answer, status, onAddMore }: { answer: Answer; status: Work["status"]; onAddMore(): void }) {
  const { masking, setChoice } = useMasking(answer);
  const shown = masking.masked ?? answer;
  const found = shown.diagnosis;
  const context = useMemo(
    () => ({ sessions: found.members.map(({ name }) => name), html: new Map(shown.highlighted) }),
    [shown],
  );
  const { count = 1, time = "" } = found.choices[found.picked] ?? {};
  const caveats = (
    <ul class="dg-caveats">
      {found.caveats.map((text) => (
        <li key={text}>
          <Prose text={text} />
        </li>
      ))}
    </ul>
  );

  return (
    <Shown.Provider value={context}>
      <article class="dg-result" aria-busy={status === "running"}>
        <header>
          <h2>{found.headline}</h2>
          <p class="dg-quiet">
            {[time, count > 1 && `the latest of ${count.toLocaleString("en")} like it`].filter(Boolean).join(", ")}
          </p>
          <Verdict {...{ found, status }} />
        </header>
        <Section id="dg-report" title="What the report says">
          <Cycle members={found.members} />
          <p>
            The lesson for it: <a href={siteUrl + found.lesson_path}>{found.lesson_title}</a>.
          </p>
        </Section>
        {found.script && (
          <>
            <Section id="dg-cause" title="Who took the locks">
              <Cause found={found} />
            </Section>
            <Section id="dg-script" title="The reproduction">
              <Reproduction found={found} />
              {caveats}
            </Section>
          </>
        )}
        {!found.script && status === "done" && (
          <Section id="dg-fetch" title="What is missing">
            {caveats}
            <Fetch {...{ found, onAddMore }} />
          </Section>
        )}
        {(found.fixes.length > 0 || found.retry) && (
          <Section id="dg-fixes" title={found.script ? "Fixes" : "Meanwhile"}>
            {found.fixes.map((fix) => (
              <FixCard key={fix.title} {...{ fix, found }} />
            ))}
            {found.retry && (
              <p>
                {found.retry} <a href="#retry">The recipe is below.</a>
              </p>
            )}
          </Section>
        )}
        {found.script && found.missing.length > 0 && (
          <Section id="dg-fetch" title="To be sure">
            <Fetch {...{ found, onAddMore }} />
          </Section>
        )}
        <Section id="dg-share" title="Share it">
          <Sharing running={status === "running"} {...{ shown, masking, setChoice }} />
        </Section>
      </article>
    </Shown.Provider>
  );
}
