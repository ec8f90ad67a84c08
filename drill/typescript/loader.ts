// Stands in for tsx in the server's process. Node imports it first, and then again as the module hooks.
import { statSync } from "node:fs";
import Module, { createRequire, register, type LoadHook, type ResolveHook } from "node:module";
import path from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { isMainThread } from "node:worker_threads";
import { createPathsMatcher, getTsconfig, parseTsconfig } from "get-tsconfig";
import { isTypeScript } from "../../analysis/source-file.ts";
import { TSCONFIG_VARIABLE } from "../protocol.ts";
import { compile, formatOf } from "./compile.ts";

const named = process.env[TSCONFIG_VARIABLE];
const tsconfig = named ? { path: path.resolve(named), config: parseTsconfig(named) } : getTsconfig();
const aliasesOf = tsconfig && createPathsMatcher(tsconfig);

/** The file behind an import that only TypeScript's rules resolve: an alias, `.js` for `.ts`, or no extension. */
function sourceFor(specifier: string, importer: string): string | undefined {
  if (importer.includes(`${path.sep}node_modules${path.sep}`) || Module.isBuiltin(specifier))
    return undefined;
  const bases = specifier.startsWith(".")
    ? [path.resolve(importer, "..", specifier)]
    : (aliasesOf?.(specifier) ?? []);
  return bases
    .flatMap((base) => [
      base.replace(/\.([cm]?)js(x?)$/, ".$1ts$2"),
      ...["", ".ts", ".tsx", ".js", "/index.ts", "/index.js"].map((ending) => path.normalize(base + ending)),
    ])
    .find(isFile);
}

function isFile(file: string): boolean {
  try {
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

export const resolve: ResolveHook = (specifier, context, next) => {
  const { parentURL } = context;
  const source = parentURL?.startsWith("file:") && sourceFor(specifier, fileURLToPath(parentURL));
  return next(source ? pathToFileURL(source).href : specifier, context);
};

export const load: LoadHook = (url, context, next) => {
  const file = url.startsWith("file:") ? fileURLToPath(url) : "";
  if (file.endsWith(".json")) return next(url, { ...context, importAttributes: { type: "json" } });
  if (!isTypeScript(file)) return next(url, context);
  const format = formatOf(file);
  // With no source, Node hands a CommonJS file to `require`.
  return { format, source: format === "module" ? compile(file) : undefined, shortCircuit: true };
};

if (isMainThread) {
  register(import.meta.url);
  const { extensions } = createRequire(import.meta.url);
  for (const extension of [".ts", ".tsx", ".cts"]) {
    extensions[extension] = (module, file) =>
      (module as unknown as { _compile(code: string, file: string): void })._compile(compile(file), file);
  }
  const loader = Module as unknown as {
    _resolveFilename(specifier: string, parent?: Module, ...rest: unknown[]): string;
  };
  const { _resolveFilename } = loader;
  loader._resolveFilename = (specifier, parent, ...rest) =>
    _resolveFilename.call(
      Module,
      (parent?.filename && sourceFor(specifier, parent.filename)) || specifier,
      parent,
      ...rest,
    );
}
