import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { foldersBetween } from "./paths.ts";

/** Files that a formatter may read its settings from. */
const SETTINGS = /prettier|biome|oxfmt|ignore$|^\.editorconfig$|^package\.yaml$|\.config\.|\.jsonc?$/;

/**
 * Runs a task on some texts, saved in a temporary folder that looks like `top` to a formatter: they have their
 * own names and settings there, and the folders beside them are links. The project itself is not written to.
 */
export async function inScratchCopy<Result>(
  top: string,
  texts: ReadonlyMap<string, string>,
  task: (copyOf: (file: string) => string) => Promise<Result>,
): Promise<Result> {
  const scratch = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "mcp-harden-format-")));
  const copyOf = (file: string): string => path.join(scratch, "project", path.relative(top, file));
  try {
    // These end the search for settings, which can be code, before the temporary folder that all users share.
    for (const name of [".prettierrc", ".oxfmtrc.json"]) fs.writeFileSync(path.join(scratch, name), "{}");

    const folders = new Set([...texts.keys()].flatMap((file) => foldersBetween(top, path.dirname(file))));
    for (const folder of folders) {
      fs.mkdirSync(copyOf(folder));
      for (const name of fs.readdirSync(folder)) {
        const entry = path.join(folder, name);
        if (folders.has(entry) || texts.has(entry) || name === ".git" || name === ".cache") continue;
        const stats = fs.statSync(entry, { throwIfNoEntry: false });
        // Prettier deletes its cache in node_modules, so that folder gets a link for each package instead.
        if (stats?.isDirectory() && name === "node_modules") folders.add(entry);
        else if (stats?.isDirectory()) fs.symlinkSync(entry, copyOf(entry), "junction");
        else if (stats?.isFile() && SETTINGS.test(name)) fs.copyFileSync(entry, copyOf(entry));
      }
    }
    for (const [file, text] of texts) fs.writeFileSync(copyOf(file), text);
    return await task(copyOf);
  } finally {
    fs.rmSync(scratch, { recursive: true, force: true });
  }
}
