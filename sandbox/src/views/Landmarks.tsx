/** Shortcuts to a run's waits and errors, which in a script of any length lie below the first screen. */
import type { Landmark } from "../engine/answers.ts";

interface Props {
  landmarks: Landmark[];
  goTo(frame: number, row: number): void;
  onShrink?(): void;
}

export function Landmarks({ landmarks, goTo, onShrink }: Props) {
  if (landmarks.length === 0) return null;
  return (
    <fieldset class="sb-landmarks" aria-label="Go to">
      <span class="sb-quiet" aria-hidden="true">
        Go to
      </span>
      {landmarks.map(({ frame, row, step, text, tone }) => (
        <button key={row} type="button" class={`sb-mark is-${tone}`} onClick={() => goTo(frame, row)}>
          <span>Step {step}</span> {text}
        </button>
      ))}
      {onShrink && landmarks.some(({ tone }) => tone === "bad") && (
        <button
          type="button"
          class="sb-link"
          title="Keep only the steps, rows and tables that the failure needs"
          onClick={onShrink}
        >
          Shrink
        </button>
      )}
    </fieldset>
  );
}
