import { existsSync, readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import path from "node:path";
import { ResolverFactory } from "oxc-resolver";
import { globSync } from "tinyglobby";
import { parseDocument } from "yaml";
import { packageOf, type Package } from "./manifest.ts";

export interface Resolver {
  /** The project's own source file behind an import. */
  resolve(specifier: string, importer: string): string | undefined;
  /** Every dependency that the package around a folder declares. */
  dependenciesIn(folder: string): Readonly<Record<string, string>>;
}

const OPTIONS = {
  extensions: [".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs"],
  extensionAlias: {
    ".js": [".ts", ".tsx", ".js", ".jsx"],
    ".mjs": [".mts", ".mjs"],
    ".cjs": [".cts", ".cjs"],
  },
  conditionNames: ["source", "development", "import", "require", "node", "default"],
};

const isOwnSource = (file: string | undefined): file is string =>
  !!file && /\.[cm]?[jt]sx?$/.test(file) && !/[\\/]node_modules[\\/]|\.d\.[cm]?ts$/.test(file);

function cached<Result>(compute: (key: string) => Result): (key: string) => Result {
  const results = new Map<string, Result>();
  return (key) => {
    if (!results.has(key)) results.set(key, compute(key));
    return results.get(key) as Result;
  };
}

function workspacePatternsOf({ root, manifest }: Package): string[] {
  const pnpm = path.join(root, "pnpm-workspace.yaml");
  const declared = existsSync(pnpm) ? parseDocument(readFileSync(pnpm, "utf8")).toJS() : manifest.workspaces;
  return [declared?.packages, declared].find(Array.isArray) ?? [];
}

/** Follows relative imports, tsconfig paths and workspace packages, installed or not. */
export function createResolver(): Resolver {
  const plain = new ResolverFactory(OPTIONS);
  // Kept apart, because a tsconfig that extends a missing package fails every import that asks for it.
  const withPaths = new ResolverFactory({ ...OPTIONS, tsconfig: "auto" });

  const packageAround = cached(packageOf);

  /** The folder of each package in the workspace that a folder belongs to, by name. */
  const workspaceOf: (folder: string) => Map<string | undefined, string> = cached((folder) => {
    const around = packageAround(folder);
    if (around.root !== folder) return workspaceOf(around.root);
    const patterns = workspacePatternsOf(around).map((pattern) => `${pattern}/package.json`);
    const parent = path.dirname(folder);
    if (patterns.length === 0) return parent === folder ? new Map() : workspaceOf(parent);
    const found = globSync(patterns, { cwd: folder, absolute: true, ignore: ["**/node_modules"] });
    return new Map(
      found.map((file) => path.dirname(file)).map((root) => [packageAround(root).manifest.name, root]),
    );
  });

  function inWorkspace(specifier: string, importer: string): string | undefined {
    const [, name = "", rest = "/index"] = /^((?:@[^/]+\/)?[^/]+)(\/.+)?$/.exec(specifier) ?? [];
    const directory = workspaceOf(path.dirname(importer)).get(name);
    if (!directory) return undefined;
    // The source comes first: a package's entry points name its build output, which may be stale or absent.
    return [`./src${rest}`, specifier, `.${rest}`, "."]
      .map((guess) => plain.sync(directory, guess).path)
      .find(isOwnSource);
  }

  return {
    dependenciesIn: cached((folder) => {
      const { peerDependencies, devDependencies, dependencies } = packageAround(folder).manifest;
      return { ...peerDependencies, ...devDependencies, ...dependencies };
    }),
    resolve(specifier, importer) {
      // The SDK's own repository has it as a workspace package, and it must stay recognisable there.
      if (isBuiltin(specifier) || specifier.startsWith("@modelcontextprotocol/")) return undefined;
      const file = specifier.startsWith(".")
        ? plain.sync(path.dirname(importer), specifier).path
        : (inWorkspace(specifier, importer) ?? withPaths.resolveFileSync(importer, specifier).path);
      return isOwnSource(file) ? file : undefined;
    },
  };
}
