import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import path from "node:path";
import { stripVTControlCharacters } from "node:util";
import { file as findUp } from "empathic/find";
import type { Formatter } from "./formatter.ts";
import { readManifest } from "./manifest.ts";
import { isInside, relativePath } from "./paths.ts";
import { projectTop } from "./repository.ts";
import { inScratchCopy } from "./scratch-copy.ts";

const TIMEOUT_SECONDS = 120;
/** Windows allows a command line 32,767 characters. */
const MAX_COMMAND_LENGTH = 30_000;

/** The script that starts the project's own copy of a formatter, if that is installed. */
export function programOf({ package: name, command }: Formatter, folder: string): string | undefined {
  const manifest = findUp(`node_modules/${name}/package.json`, { cwd: folder });
  if (!manifest) return undefined;
  const { bin } = readManifest(manifest);
  const script = typeof bin === "string" ? bin : bin?.[command];
  return script && path.join(manifest, "..", script);
}

/** What a formatter makes of some files' texts, in one process for hundreds of them. Rejects if it fails. */
export function runFormatter(
  { folder, scripts }: Formatter,
  program: string,
  mode: readonly string[],
  texts: ReadonlyMap<string, string>,
): Promise<Map<string, string>> {
  // Its plugins are installed beside it, which may be above the project.
  const installedIn = program.slice(0, program.lastIndexOf("node_modules"));
  const top = isInside(installedIn, projectTop(folder)) ? path.resolve(installedIn) : projectTop(folder);
  const config = /(--config(?:-path)?)[ =]["']?([^\s"']+)/.exec(scripts.map(firstCommand).join(" "));
  const files = [...texts.keys()];

  return inScratchCopy(top, texts, async (copyOf) => {
    for (const names of batchesOf(files.map((file) => `./${relativePath(folder, file)}`)))
      await run([program, ...mode, ...(config?.slice(1) ?? []), ...names], copyOf(folder));
    return new Map(files.map((file) => [file, readFileSync(copyOf(file), "utf8")]));
  });
}

const firstCommand = (script: string): string => script.replace(/[&|;].*/s, "");

function batchesOf(names: readonly string[]): string[][] {
  const batches: string[][] = [];
  let length = Infinity;
  for (const name of names) {
    if (length + name.length > MAX_COMMAND_LENGTH) {
      batches.push([]);
      length = 0;
    }
    batches.at(-1)?.push(name);
    length += `"${name}" `.length;
  }
  return batches;
}

function run(args: string[], cwd: string): Promise<void> {
  const options = {
    cwd,
    timeout: TIMEOUT_SECONDS * 1000,
    killSignal: "SIGKILL",
    maxBuffer: Infinity,
  } as const;
  return new Promise((resolve, reject) => {
    const child = execFile(process.execPath, args, options, (error, _, stderr) => {
      if (!error) return resolve();
      const lines = stripVTControlCharacters(stderr).split("\n");
      const said = lines.find((line) => /error\]|Error:|×/.test(line)) ?? lines.find((line) => line.trim());
      const reason = error.killed ? `no answer in ${TIMEOUT_SECONDS} s` : said?.trim();
      reject(new Error(reason ?? `exit code ${error.code ?? error.signal}`));
    });
    child.stdin?.end();
  });
}
