/** One text that the reader gives: typed, pasted, dropped or opened. A large one is held, and not drawn. */
import { useId, useRef } from "preact/hooks";

const DRAWN_CHARACTERS = 300_000;
/** The engine's own limit. */
const LOG_BYTES = 64_000_000;

interface Props {
  label: string;
  hint: string;
  text: string;
  rows: number;
  /** `whole`: it came at once, in place of all that was there. */
  onChange(text: string, whole: boolean): void;
  onError(message: string): void;
}

export function Source({ label, hint, text, rows, onChange, onError }: Props) {
  const id = useId();
  const chooser = useRef<HTMLInputElement>(null);

  function open(file: File | undefined): void {
    if (!file) return;
    if (file.size > LOG_BYTES) onError(`${file.name} is larger than 64 MB. Cut it to the minutes that matter.`);
    else
      file.text().then(
        (opened) => onChange(opened, true),
        () => onError(`${file.name} could not be read.`),
      );
  }

  function paste(event: ClipboardEvent & { currentTarget: HTMLTextAreaElement }): void {
    const pasted = event.clipboardData?.getData("text") ?? "";
    const { value, selectionStart, selectionEnd } = event.currentTarget;
    const rest = [value.slice(0, selectionStart), value.slice(selectionEnd)];
    if (pasted.length < DRAWN_CHARACTERS && rest.join("").trim()) return;
    event.preventDefault();
    onChange(rest.join(pasted), true);
  }

  function drop(event: DragEvent): void {
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    open(event.dataTransfer.files[0]);
  }

  return (
    <div class="dg-source">
      <div class="dg-source-head">
        <label for={id}>{label}</label>
        <button
          type="button"
          class="sb-link"
          aria-label={`Open a file: ${label}`}
          onClick={() => chooser.current?.click()}
        >
          Open a file
        </button>
      </div>
      {text.length > DRAWN_CHARACTERS ? (
        <p class="dg-held">
          <span>{(text.length / 1e6).toFixed(1)} MB of text, too long to show here.</span>
          <button id={id} type="button" class="sb-link" onClick={() => onChange("", false)}>
            Remove
          </button>
        </p>
      ) : (
        <textarea
          {...{ id, rows }}
          value={text}
          placeholder={hint}
          spellcheck={false}
          autocapitalize="off"
          onInput={(event) => onChange(event.currentTarget.value, false)}
          onPaste={paste}
          onDrop={drop}
        />
      )}
      <input
        hidden
        type="file"
        ref={chooser}
        onChange={({ currentTarget }) => {
          open(currentTarget.files?.[0]);
          currentTarget.value = "";
        }}
      />
    </div>
  );
}
