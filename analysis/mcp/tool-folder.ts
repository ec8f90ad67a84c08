import path from "node:path";
import type { SourceText } from "../source-file.ts";
import type { Library } from "./libraries.ts";

const COMMENT = /^\s*\/\/.*|^\s*\/\*[^]*?\*\//gm;
const SETTING = /\btools["']?\s*:\s*(?:(true)|["'`]([^"'`$]+)["'`])?/;

/** Whether a framework loads a file as a tool because of the folder that it is in. */
export function isToolFile(file: SourceText, { toolFile }: Library): boolean {
  if (!toolFile?.extension.test(file.path) || !(toolFile.dependency in file.host.dependenciesOf(file.path)))
    return false;
  const { root, text = "" } = file.host.packageFileOf(file.path, toolFile.configs);
  const [setting, isDefault, named] = SETTING.exec(text.replace(COMMENT, "")) ?? [];
  // The setting may also turn tools off, or be computed.
  const folder = !setting || isDefault ? toolFile.folder : named?.replaceAll(/\\+/g, "/");
  return !!folder && file.path.startsWith(path.resolve(root, folder) + path.sep);
}
