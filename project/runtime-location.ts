import { existsSync } from "node:fs";
import path from "node:path";
import { isCommonJs, runtimeImportOf } from "../analysis/index.ts";
import { type RuntimeUse, runtimeUsesIn } from "../analysis/runtime-uses.ts";
import { isTypeScript, type SourceFile } from "../analysis/source-file.ts";
import { RUNTIME_PACKAGE } from "../analysis/values/value.ts";
import { isRuntimeFile, RUNTIME_NAME } from "./file-kinds.ts";
import { importExtension } from "./import-extension.ts";
import { type Layout, layoutOf } from "./layout.ts";
import { isInside, relativePath } from "./paths.ts";
import { relativeImports } from "./relative-imports.ts";
import { runtimeFolder } from "./runtime-folder.ts";
import { sharedRuntime } from "./runtime-sharing.ts";
import { possibleExports } from "./runtime-template.ts";

/** Whether a project gets its own copy of the runtime, or imports it from this package. */
export type RuntimeMode = "file" | "package";

export interface RuntimeLocation {
  /** The runtime file, which may not exist yet. There is none where the runtime comes from a package. */
  readonly path: string | undefined;
  readonly specifier: string;
  /** Whether the source file has to `require` it. */
  readonly commonjs: boolean;
}

/** Where a source file gets the runtime from. A file that already imports it keeps its choice. */
export function locateRuntime(file: SourceFile, mode: RuntimeMode): RuntimeLocation {
  const layout = layoutOf(file.host);
  const folder = path.dirname(file.path);
  const extension = runtimeExtension(file);
  const commonjs = extension === ".cjs";

  const imported = runtimeImportOf(file);
  if (imported) return { path: runtimeBehind(file, imported), specifier: imported, commonjs };
  if (mode === "package") return { path: undefined, specifier: RUNTIME_PACKAGE, commonjs };

  const name = RUNTIME_NAME + extension;
  // A virtual file, such as a code block in Markdown, has no folder to look around in.
  const home = existsSync(folder) ? path.dirname(runtimeFor(file, name, layout)) : folder;
  const stem = relativePath(folder, path.join(home, RUNTIME_NAME)).replace(/^(?!\.\.\/)/, "./");
  return { path: path.join(home, name), specifier: stem + spelt(extension, file, layout), commonjs };
}

function runtimeFor(file: SourceFile, name: string, layout: Layout): string {
  const own = path.join(runtimeFolder(anchorOf(file, layout), name, layout), name);
  return sharedRuntime(file, own, (other) => locateRuntime(other, "file").path) ?? own;
}

/** The places where a file takes names from a runtime file, in any way, with that file's path. */
export function runtimeImportsOf(file: SourceFile): (RuntimeUse & { readonly path: string })[] {
  return runtimeUsesIn(file).flatMap((use) => {
    const isImport = use.names.length > 0 || use.others === "all";
    const target = isImport ? runtimeBehind(file, use.specifier) : undefined;
    if (!target || !existsSync(path.dirname(target))) return [];
    return { ...use, path: target, names: use.others === "all" ? possibleExports(target) : use.names };
  });
}

function runtimeExtension(file: SourceFile): string {
  const source = file.path;
  const packageIsModule = layoutOf(file.host).packageOf(path.dirname(source)).manifest.type === "module";
  // TypeScript compiles an `import` for either module system, and takes no types from a `require`.
  if (!isTypeScript(source)) {
    if (/\.[cm]js$/.test(source)) return path.extname(source);
    return (isCommonJs(file) ?? !packageIsModule) ? ".cjs" : ".mjs";
  }
  const otherFormat = packageIsModule ? ".cts" : ".mts";
  return source.endsWith(otherFormat) ? otherFormat : ".ts";
}

function spelt(extension: string, file: SourceFile, layout: Layout): string {
  if (!isTypeScript(extension)) return extension;
  const spelling = existsSync(path.dirname(file.path)) ? importExtension(file, layout) : "output";
  if (spelling === "source") return extension;
  return spelling === "none" && extension === ".ts" ? "" : extension.replace(/ts$/, "js");
}

/** An entry point beside `src/` that imports from it shares the runtime in there. */
function anchorOf(file: SourceFile, layout: Layout): string {
  const { root } = layout.packageOf(path.dirname(file.path));
  const src = path.join(root, "src");
  if (isInside(src, file.path) || !existsSync(src)) return file.path;
  const inSrc = relativeImports(file).find((target) => target !== src && isInside(src, target));
  if (!inSrc) return file.path;
  const stem = inSrc.replace(/\.[cm]?[jt]s$/, "");
  const peer = [stem, path.join(stem, "index")]
    .map((each) => each + path.extname(file.path))
    .find(existsSync);
  return peer && layout.packageOf(path.dirname(peer)).root === root ? peer : file.path;
}

/** The runtime file that a specifier stands for, which may be missing. */
export function runtimeBehind(file: SourceFile, specifier: string): string | undefined {
  if (specifier === RUNTIME_PACKAGE) return undefined;
  const found = file.host.peek(specifier, file.path)?.path;
  if (found) return isRuntimeFile(found) ? found : undefined;
  if (!specifier.startsWith(".")) return undefined;
  // The file is missing, and the migration writes it again where the import looks for it.
  const target = path.resolve(path.dirname(file.path), specifier);
  if (isTypeScript(file.path)) return path.join(path.dirname(target), RUNTIME_NAME + runtimeExtension(file));
  return isRuntimeFile(target) ? target : undefined;
}
