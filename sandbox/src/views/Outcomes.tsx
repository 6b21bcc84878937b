/** "Try every order": what to search, how far it got, and each distinct outcome with its simplest schedule. */
import { useState } from "preact/hooks";
import type { Outcome, Search } from "../engine/answers.ts";
import type { Source } from "../source.ts";
import type { SearchOptions } from "../workbench/useJob.ts";
import { Session } from "./Session.tsx";

const PAGE = 20;
const DETAILS = 3;
const RETRIES = ["never", "once", "twice", "3 times"];

export function SearchSettings({ options, onChange }: { options: SearchOptions; onChange(to: SearchOptions): void }) {
  return (
    <div class="sb-settings">
      <label>
        Switch sessions
        <select
          value={options.grain}
          onChange={(event) => onChange({ ...options, grain: event.currentTarget.value as SearchOptions["grain"] })}
        >
          <option value="statement">between statements first</option>
          <option value="row">at each row lock</option>
        </select>
      </label>
      <label>
        Retry a failed transaction
        <select
          value={options.retries}
          onChange={(event) => onChange({ ...options, retries: Number(event.currentTarget.value) })}
        >
          {RETRIES.map((label, count) => (
            <option key={label} value={count}>
              {label}
            </option>
          ))}
        </select>
      </label>
      <label>
        Query plans
        <select
          value={options.plans ? "all" : "own"}
          onChange={(event) => onChange({ ...options, plans: event.currentTarget.value === "all" })}
        >
          <option value="own">the likeliest</option>
          <option value="all">each plausible one</option>
        </select>
      </label>
    </div>
  );
}

interface Props {
  search: Search;
  stopped: boolean;
  open(label: string, variant: Partial<Source>): void;
}

export function Outcomes({ search, stopped, open }: Props) {
  const [count, setCount] = useState(PAGE);
  const { outcomes, sessions } = search;
  return (
    <div class="sb-outcomes">
      <div class={`sb-verdict is-${search.tone}`}>
        <p>
          <strong>
            {stopped ? "Stopped before the end, so this does not show that the script is safe." : search.verdict}
          </strong>
        </p>
        <Details details={search.details} />
        <p>{search.coverage}</p>
        {search.spent !== null && !stopped && <progress aria-label="Budget spent" value={search.spent} />}
      </div>
      <div>
        {outcomes.slice(0, count).map((outcome, index) => (
          <OutcomeCard
            key={outcome.script}
            number={index + 1}
            {...{ outcome, sessions }}
            open={() => open(`outcome ${index + 1}`, { script: outcome.script })}
          />
        ))}
      </div>
      {outcomes.length > count && (
        <button type="button" class="le-button" onClick={() => setCount(count + PAGE)}>
          Show more outcomes
        </button>
      )}
    </div>
  );
}

/** A long list would push the outcomes out of view, so all but its start is folded away. */
function Details({ details }: { details: string[] }) {
  const [unfolded, setUnfolded] = useState(false);
  if (details.length === 0) return null;
  const shown = unfolded || details.length <= DETAILS + 1 ? details : details.slice(0, DETAILS);
  return (
    <div class="sb-details">
      <ul>
        {shown.map((detail) => (
          <li key={detail}>{detail}</li>
        ))}
      </ul>
      {shown.length < details.length && (
        <button type="button" class="le-button" onClick={() => setUnfolded(true)}>
          Show {details.length - shown.length} more
        </button>
      )}
    </div>
  );
}

function OutcomeCard(props: { number: number; outcome: Outcome; sessions: string[]; open(): void }) {
  const { number, outcome, sessions, open } = props;
  return (
    <article class="sb-outcome" aria-label={`Outcome ${number}`}>
      <div class="sb-outcome-head">
        <strong>Outcome {number}</strong>
        {outcome.marks.map((mark) => (
          <span key={mark} class="sb-mark is-bad">
            ✕ {mark}
          </span>
        ))}
        {outcome.marks.length === 0 &&
          (outcome.judged ? (
            <span class="sb-mark is-good">✓ Check passed</span>
          ) : (
            <span class="sb-mark sb-quiet">No error</span>
          ))}
        <span class="sb-quiet">{outcome.orders}</span>
        <button type="button" class="le-button" aria-label={`Open in the timeline: outcome ${number}`} onClick={open}>
          Open in the timeline
        </button>
      </div>
      <p class="sb-order">
        <span class="sb-quiet">Simplest order</span>
        {outcome.order.map((name, index) => (
          <Session key={index} name={name} sessions={sessions} />
        ))}
      </p>
      {outcome.plans.map((plan) => (
        <p key={plan} class="sb-order">
          <span class="sb-quiet">Needs another plan</span>
          <code>{plan}</code>
        </p>
      ))}
      {outcome.results.map(({ session, text, result }, index) => (
        <p key={index} class="sb-seen">
          <Session name={session} sessions={sessions} />
          <code title={text}>{text}</code>
          <samp>{result}</samp>
        </p>
      ))}
    </article>
  );
}
