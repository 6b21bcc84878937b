// Usage: node bundle.mjs OUTPUT LIBRARY_FOLDER PACKS_FOLDER VERSIONS_JSON. Writes every file that the page loads,
// named by its content, to OUTPUT/files, and what the site needs to know of them to OUTPUT/manifest.json.
import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { build } from "esbuild";

const [output, library, packs, versions] = process.argv.slice(2);
const files = join(output, "files");
const shared = { bundle: true, minify: true, format: "esm", target: "es2022", metafile: true, outdir: files };

function publish(stem, extension, content) {
  const name = `${stem}-${createHash("sha256").update(content).digest("hex").slice(0, 10)}.${extension}`;
  writeFileSync(join(files, name), content);
  return { name, bytes: content.length };
}

function entryOf({ metafile }, source) {
  return Object.keys(metafile.outputs).find((path) => metafile.outputs[path].entryPoint === source);
}

/** The file and all that it imports without `import()`. */
function loadedWith(path, outputs) {
  const imports = outputs[path].imports.filter(({ kind }) => kind === "import-statement");
  return [path, ...imports.flatMap((each) => loadedWith(each.path, outputs))];
}

function notices(builds) {
  const inputs = builds.flatMap(({ metafile }) => Object.keys(metafile.inputs));
  const packages = new Set(inputs.flatMap((path) => path.match(/^node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []));
  const licences = [...packages].sort().flatMap((folder) =>
    readdirSync(folder)
      .filter((name) => /^licen[cs]e/i.test(name))
      .map((name) => [folder.replace("node_modules/", ""), join(folder, name)]),
  );
  const kept = readdirSync("sandbox/licences").map((name) => [basename(name, ".txt"), `sandbox/licences/${name}`]);
  const sections = [...kept, ...licences].map(([name, path]) => `==== ${name} ====\n\n${readFileSync(path, "utf8")}`);
  return [readFileSync("NOTICES", "utf8"), ...sections].join("\n\n");
}

mkdirSync(files);
const packPaths = readdirSync(packs)
  .filter((name) => name.endsWith(".pack"))
  .map((name) => join(packs, name));
const python = {
  interpreter: publish("python", "wasm", readFileSync("node_modules/pyodide/pyodide.asm.wasm")),
  start: publish("start", "zip", readFileSync(join(library, "start.zip"))),
  packs: Object.fromEntries(
    [...packPaths, join(library, "library.pack")].map((path) => {
      const name = basename(path, ".pack");
      return [name, publish(name, "pack", readFileSync(path))];
    }),
  ),
};

const WORKER = "sandbox/src/engine/worker.ts";
const worker = await build({
  ...shared,
  entryPoints: [WORKER],
  entryNames: "worker-[hash]",
  external: ["node:*", "ws"],
  define: { FILES: JSON.stringify(python) },
});

const MAIN = "sandbox/src/main.ts";
const WARM = "sandbox/src/engine/warm.ts";
const EMBED = "sandbox/src/embed.ts";
const WORKBENCH = "sandbox/src/workbench/mount.tsx";
const page = await build({
  ...shared,
  entryPoints: [MAIN, WARM, EMBED],
  entryNames: "[name]-[hash]",
  splitting: true,
  loader: { ".woff2": "file" },
  define: { RUNTIME: JSON.stringify({ worker: basename(entryOf(worker, WORKER)), files: python }), VERSIONS: versions },
});
const serviceWorker = await build({
  ...shared,
  entryPoints: ["sandbox/src/lesson/service-worker.ts"],
  format: "iife",
  write: false,
});

const { outputs } = page.metafile;
const main = entryOf(page, MAIN);
const warm = entryOf(page, WARM);
const fonts = Object.keys(outputs).filter((path) => path.endsWith(".woff2"));
const eager = new Set(
  [...loadedWith(main, outputs), warm, outputs[main].cssBundle, ...fonts].map((path) => basename(path)),
);
const lazy = readdirSync(files).filter((name) => !eager.has(name));
const manifest = {
  script: basename(main),
  warm: basename(warm),
  workbench: [...new Set([warm, entryOf(page, WORKBENCH)].flatMap((path) => loadedWith(path, outputs)))].map((path) =>
    basename(path),
  ),
  embed: basename(entryOf(page, EMBED)),
  stylesheet: basename(outputs[main].cssBundle),
  eager: [...eager],
  lazy,
  service_worker: serviceWorker.outputFiles[0].text,
  notices: publish("notices", "txt", notices([worker, page])).name,
};
writeFileSync(join(output, "manifest.json"), JSON.stringify(manifest));
