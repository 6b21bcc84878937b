/** The page for other sites' frames: a share link's timeline and nothing else, with a way into the sandbox. */
import type { Run } from "./engine/answers.ts";
import { engine } from "./engine/client.ts";
import { siteUrl } from "./engine/runtime.ts";
import { isShareLink, readShareLink } from "./keep/share.ts";
import { find } from "./lesson/dom.ts";

/** Room for the sessions' names, which stay at the top, in pixels. */
const HEADING = 56;

const dark = matchMedia("(prefers-color-scheme: dark)");
const timeline = find(document, ".embed-timeline");

function followScheme(): void {
  document.body.dataset.mdColorScheme = dark.matches ? "slate" : "default";
}

/** The first error, or else the first wait. `scrollIntoView` would scroll the page round the frame too. */
function revealThePoint({ landmarks }: Run): void {
  const landmark = landmarks.find(({ tone }) => tone === "bad") ?? landmarks[0];
  const row = landmark && timeline.querySelectorAll(".tl-row")[landmark.row];
  if (!row) return;
  const [{ top, bottom }, view] = [row.getBoundingClientRect(), timeline.getBoundingClientRect()];
  timeline.scrollTop += Math.max(0, Math.min(bottom - view.bottom, top - view.top - HEADING));
}

async function show(): Promise<void> {
  find<HTMLAnchorElement>(document, ".embed-bar a").href = `${siteUrl}sandbox/${location.hash}`;
  try {
    if (!isShareLink(location.hash))
      throw new Error("This address has no script. Copy it again from File, then Embed.");
    const { script, dialect, schema, language } = await readShareLink(location.hash);
    if (language !== "sql") throw new Error("This is Python, which runs only in the sandbox.");
    const run = await engine.call<Run>("run", { script, dialect, schema, root: siteUrl });
    timeline.innerHTML = run.html; // The engine escapes the reader's text.
    find(document, ".embed-bar span").textContent = run.summary;
    revealThePoint(run);
  } catch (error) {
    timeline.textContent = (error as Error).message;
  }
}

followScheme();
dark.addEventListener("change", followScheme);
addEventListener("hashchange", show);
show();
