/** What the sandbox offers for a text that is no script but a deadlock report. */
import { siteUrl } from "../engine/runtime.ts";
import { isReport, keepTexts } from "./kept.ts";

export function ReportOffer({ text, schema = "" }: { text: string; schema?: string }) {
  if (!isReport(text)) return null;
  return (
    <p class="sb-notice" role="status">
      <span>This is a deadlock report, not a script. It can be turned into one, with a fix.</span>
      <a
        class="le-button primary"
        href={`${siteUrl}deadlock-report/`}
        onClick={() => keepTexts({ report: text, schema, log: "" })}
      >
        Diagnose it
      </a>
    </p>
  );
}
