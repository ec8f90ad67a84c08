// tsx and ts-node cannot run contained: tsx starts esbuild as a child. So the drill compiles for them,
// with a compiler that is plain JavaScript and keeps every line where it was.
import { readFileSync } from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { transform, type Transform } from "sucrase";
import { packageOf } from "../../project/manifest.ts";

export function formatOf(file: string): "module" | "commonjs" {
  if (/\.[cm]ts$/.test(file)) return file.endsWith(".mts") ? "module" : "commonjs";
  return packageOf(path.dirname(file)).manifest.type === "module" ? "module" : "commonjs";
}

export function compile(file: string): string {
  const isCommonJs = formatOf(file) === "commonjs";
  const transforms: Transform[] = ["typescript"];
  if (file.endsWith("x")) transforms.push("jsx");
  if (isCommonJs) transforms.push("imports");
  const source = new TextDecoder().decode(readFileSync(file));
  const options = {
    transforms,
    filePath: file,
    disableESTransforms: true,
    injectCreateRequireForImportRequire: !isCommonJs,
  };
  const { code } = transform(source, options);
  const meta = { url: pathToFileURL(file).href, filename: file, dirname: path.dirname(file) };
  return isCommonJs ? code.replace(/\bimport\.meta\b/g, () => `(${JSON.stringify(meta)})`) : code;
}
