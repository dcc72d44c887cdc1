import { randomBytes } from "node:crypto";
import { lstatSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { commandLine } from "../../common/text.ts";
import { EXIT, mistake, reasonOf } from "../failure.ts";
import { cyan, dim, green, out } from "../terminal/output.ts";

/** The name that the example project goes by. */
export const EXAMPLE_NAME = "my-agent";
const TARBALL = "waypost.tgz";

/** One that both npm and Cloudflare take. */
function nameFor(folder: string): string {
  const words = basename(resolve(folder))
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .match(/[a-z\d]+/g);
  const name = words?.join("-").slice(0, 54).replace(/-$/, "");
  // A package cannot depend on one of its own name.
  return name && name !== "waypost" && name !== "wrangler" ? name : EXAMPLE_NAME;
}

function attempt<T>(what: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw mistake(`cannot ${what}: ${reasonOf(error)}`, "Check the path, and that it is yours to use.");
  }
}

interface Options {
  tarball?: string;
  jsonOnly?: boolean;
  json?: boolean;
}

function filesFor(folder: string, { tarball, jsonOnly }: Options): Map<string, string | Buffer> {
  const named = (text: string) => text.replaceAll(`"${EXAMPLE_NAME}"`, `"${nameFor(folder)}"`);
  const files = new Map<string, string | Buffer>(
    Object.entries(jsonOnly ? JSON_PROJECT : APP_PROJECT).map(([file, text]) => [file, named(text)]),
  );
  if (!jsonOnly) files.set(".dev.vars", `WAYPOST_TOKEN=${randomBytes(16).toString("hex")}\n`);
  const manifest = JSON.parse(String(files.get("package.json")));
  manifest.dependencies.waypost = tarball ? `file:${TARBALL}` : `^${VERSION}`;
  files.set("package.json", `${JSON.stringify(manifest, null, 2)}\n`);
  if (!tarball) return files;
  // A copy, so that the project installs on any machine.
  return files.set(
    TARBALL,
    attempt(`read ${tarball}`, () => readFileSync(tarball)),
  );
}

export async function init(folder: string, options: Options): Promise<number> {
  const files = filesFor(folder, options);
  const exists = (file: string) => lstatSync(join(folder, file), { throwIfNoEntry: false });
  // Wrangler would take one of its files and pass over the other.
  const taken = attempt(`use ${folder}`, () => [...files.keys(), "wrangler.toml", "wrangler.json"].filter(exists));
  if (taken.length > 0) {
    throw mistake(`${resolve(folder)} already has ${taken.join(", ")}`, "Nothing was written. Name a new folder.");
  }
  attempt(`write to ${folder}`, () => {
    for (const [file, content] of files) {
      mkdirSync(dirname(join(folder, file)), { recursive: true });
      writeFileSync(join(folder, file), content, { flag: "wx" });
    }
  });
  if (options.json) out.json({ folder: resolve(folder), files: [...files.keys()] }, 2);
  else showSteps(folder, options);
  return EXIT.ok;
}

function showSteps(folder: string, { tarball, jsonOnly }: Options): void {
  const trying = [["npm test"], ["npm run dev", "serves the console; its token is in .dev.vars"]];
  const steps = [
    tarball
      ? ["npm install"]
      : [`npm install path/to/waypost-${VERSION}.tgz`, "Waypost is not on npm yet; `npm pack` makes this"],
    ...(jsonOnly ? [] : trying),
    ["npx waypost doctor", "checks the config and its servers"],
    ["npx wrangler secret put WAYPOST_TOKEN", "the password for the Worker's API"],
    ["npx wrangler deploy"],
  ];
  out.line(green("✓"), ` Made a Worker project in ${resolve(folder)}\n`);
  out.line("Put your servers and your model in its wrangler.jsonc. Then:\n");
  if (resolve(folder) !== process.cwd()) out.line("  ", cyan(commandLine("cd", folder)));
  for (const [command = "", why] of steps)
    out.line("  ", cyan(why ? command.padEnd(39) : command), dim(why ? `# ${why}` : ""));
}
