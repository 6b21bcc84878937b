/** One session: its button, and its steps with what came of each. */
import { Html, Icon, Outcome, useColour } from "./cast.tsx";
import type { Column, Line, Role } from "./scene.ts";

interface Props {
  role: Role;
  column: Column;
  /** The number to show beside each line, by its place. */
  numbers: Map<number, number>;
  /** The step that a prediction is about, while it is unanswered. */
  asked?: number;
  /** Without this the order is fixed, and there is no button. */
  onStep?(button: HTMLElement): void;
}

const TRANSACTIONS = {
  none: "no transaction open",
  open: "in a transaction",
  failed: "its transaction has failed",
  closed: "disconnected",
};

export function Session({ role, column, numbers, asked, onStep }: Props) {
  const { name, caption, lines } = role;
  const { state, at, marks, filled, transaction } = column;
  const latest = lines.findLast(({ place, number }) => number && place < at && marks[place]?.tone !== "unsent");
  const standing = ({ place }: Line) =>
    place === at ? state : place > at ? "later" : marks[place]?.tone === "unsent" ? "unsent" : "past";
  return (
    // biome-ignore lint/a11y/useSemanticElements: a fieldset is for form controls
    <div class={`st-session ${useColour()(name)} is-${state}`} role="group" aria-label={`Session ${name}`}>
      <div class="st-who">
        <b>{name}</b>
        <span>{caption}</span>
        <small class={`is-${transaction}`}>{TRANSACTIONS[transaction]}</small>
      </div>
      {onStep && <StepButton {...{ name, column, onStep }} />}
      <ol class="st-lines">
        {lines.map((line) => {
          const mark = marks[line.place];
          const isNear = line.place <= at && line.place >= (latest?.place ?? 0);
          return (
            <li
              key={line.place}
              class={`st-line is-${standing(line)} ${line.number ? "" : "is-logic"} ${isNear ? "is-near" : ""}`}
              style={{ "--depth": line.depth }}
              aria-current={line.place === at ? "step" : undefined}
              data-asked={asked && line.number === asked ? "" : undefined}
            >
              <span class="st-number">{numbers.get(line.place)}</span>
              <Html kind="st-sql" html={filled[line.place] ?? line.html} />
              {mark && <Outcome mark={mark} />}
              {line.place === at && state !== "ready" && (
                <div class="st-mark is-wait">{state === "paused" ? "part of the way through" : waiting(column)}</div>
              )}
            </li>
          );
        })}
      </ol>
    </div>
  );
}

function waiting({ blockers }: Column): string {
  return blockers.length > 0 ? `waiting for ${blockers.join(" and ")}` : "waiting";
}

function StepButton({ name, column, onStep }: { name: string; column: Column } & Pick<Required<Props>, "onStep">) {
  const { state, moves } = column;
  const [icon, label] = (
    {
      ready: ["play", `Step ${name}`],
      paused: ["play", `Step ${name}`],
      waiting: ["wait", moves ? "Let time pass" : `${name} must wait`],
      done: ["tick", column.transaction === "open" ? "No more steps" : `${name} is done`],
    } as const
  )[state];
  return (
    <button type="button" class="st-step" aria-disabled={!moves} onClick={(event) => onStep(event.currentTarget)}>
      <Icon name={icon} />
      {label}
    </button>
  );
}
