// Writes the console's three files, and the licences of what they hold, into the given folder.
import { copyFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { argv } from "node:process";
import { build } from "esbuild";

const folder = argv[2];
const { metafile } = await build({
  entryPoints: { console: "src/main.tsx" },
  outdir: folder,
  bundle: true,
  minify: true,
  metafile: true,
  target: "es2022",
});
copyFileSync("src/index.html", `${folder}/index.html`);

const inputs = Object.keys(metafile.inputs);
const packages = new Set(
  inputs.flatMap((path) => /node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []),
);
const licenses = [...packages].flatMap((path) =>
  readdirSync(path)
    .filter((name) => /^licen[cs]e/i.test(name))
    .map(
      (name) =>
        `${path.replace("node_modules/", "")}\n\n${readFileSync(`${path}/${name}`, "utf8")}`,
    ),
);
writeFileSync(`${folder}/licenses.txt`, licenses.join("\n\n"));
