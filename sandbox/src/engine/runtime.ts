/** Where the site's files are. The build puts in their names, which change whenever their content does. */
import type { Published } from "./protocol.ts";

declare const RUNTIME: { worker: string; files: Published };

export const runtime = RUNTIME;
export const assetsUrl = new URL(".", import.meta.url).href;
export const siteUrl = new URL("../../", assetsUrl).href;
