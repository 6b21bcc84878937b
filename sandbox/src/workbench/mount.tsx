/** The way in for the two elements. */
import { render } from "preact";
import { isShareLink, readShareLink } from "../keep/share.ts";
import type { Preset } from "../source.ts";
import type { Staging } from "../stage/scene.ts";
import { firstDocument, fromPreset } from "./useDocument.ts";
import { type Kind, type Opening, Workbench } from "./Workbench.tsx";

interface Settings {
  kind: Kind;
  presets: Preset[];
  /** Names this editor among all those of the site. */
  editor: string;
  staging?: Staging;
}

async function linkOpening(): Promise<Opening> {
  if (!isShareLink(location.hash)) return {};
  try {
    return { document: fromPreset({ ...(await readShareLink(location.hash)), title: "Shared script" }) };
  } catch (error) {
    return { problem: (error as Error).message };
  }
}

export async function mount(host: HTMLElement, { kind, presets, editor, staging }: Settings): Promise<void> {
  const link = kind === "page" ? await linkOpening() : {};
  const first = link.document ?? firstDocument(editor, presets, kind === "page");
  const draw = (opening: Opening) =>
    render(<Workbench {...{ kind, presets, editor, first, opening, staging }} />, host);
  host.replaceChildren();
  draw({ ...link, document: first });
  if (kind === "example") host.firstElementChild?.scrollIntoView({ block: "start" });
  if (kind !== "page") return;
  addEventListener("hashchange", async ({ oldURL }) => {
    const leftALink = isShareLink(new URL(oldURL).hash) && !isShareLink(location.hash);
    draw(leftALink ? { document: firstDocument(editor, presets, true) } : await linkOpening());
  });
}
