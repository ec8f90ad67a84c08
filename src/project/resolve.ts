import { existsSync, readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import path from "node:path";
import { ResolverFactory } from "oxc-resolver";
import { globSync } from "tinyglobby";
import { parse as parseYaml } from "yaml";

export interface Manifest {
  readonly directory: string;
  readonly name: string | undefined;
  readonly dependencies: Readonly<Record<string, string>>;
  readonly workspaces: readonly string[];
}

export interface Resolver {
  /** The project's own source file behind an import. */
  resolve(specifier: string, importer: string): string | undefined;
  /** The `package.json` in a folder or nearest above it. */
  manifestAbove(directory: string): Manifest | undefined;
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

function readManifest(directory: string): Manifest | undefined {
  const file = path.join(directory, "package.json");
  if (!existsSync(file)) return undefined;
  try {
    const json = JSON.parse(new TextDecoder().decode(readFileSync(file)));
    const pnpm = path.join(directory, "pnpm-workspace.yaml");
    const workspaces = existsSync(pnpm) ? parseYaml(readFileSync(pnpm, "utf8")) : json.workspaces;
    return {
      directory,
      name: json.name,
      dependencies: { ...json.peerDependencies, ...json.devDependencies, ...json.dependencies },
      workspaces: [workspaces?.packages, workspaces].find(Array.isArray) ?? [],
    };
  } catch {
    // A template's package.json is often not JSON. It only costs the imports that it would have explained.
    return undefined;
  }
}

/** Follows relative imports, tsconfig paths and workspace packages, installed or not. */
export function createResolver(): Resolver {
  const plain = new ResolverFactory(OPTIONS);
  // Kept apart, because a tsconfig that extends a missing package fails every import that asks for it.
  const withPaths = new ResolverFactory({ ...OPTIONS, tsconfig: "auto" });

  const manifestAbove: Resolver["manifestAbove"] = cached((directory) => {
    const parent = path.dirname(directory);
    return readManifest(directory) ?? (parent === directory ? undefined : manifestAbove(parent));
  });

  /** The folder of each package in the workspace that a package belongs to, by name. */
  const workspaceOf: (directory: string) => Map<string | undefined, string> = cached((directory) => {
    const manifest = manifestAbove(directory);
    if (!manifest) return new Map();
    if (manifest.directory !== directory) return workspaceOf(manifest.directory);
    const parent = path.dirname(directory);
    if (manifest.workspaces.length === 0) return parent === directory ? new Map() : workspaceOf(parent);
    const patterns = manifest.workspaces.map((pattern) => `${pattern}/package.json`);
    const found = globSync(patterns, { cwd: directory, absolute: true, ignore: ["**/node_modules"] });
    return new Map(found.map((file) => [manifestAbove(path.dirname(file))?.name, path.dirname(file)]));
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
    manifestAbove,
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
