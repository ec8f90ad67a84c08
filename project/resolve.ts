import { createRequire, isBuiltin } from "node:module";
import path from "node:path";
import type * as Oxc from "oxc-resolver";
import { memoizedByName } from "../analysis/maps.ts";
import { isCode } from "./file-kinds.ts";
import type { Layout } from "./layout.ts";
import { createWorkspaceIndex } from "./workspace.ts";

/** Finds the project's own source file behind an import. */
export type Resolver = (specifier: string, importer: string) => string | undefined;

const OPTIONS = {
  extensions: [".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs"],
  extensionAlias: {
    ".js": [".ts", ".tsx", ".js", ".jsx"],
    ".mjs": [".mts", ".mjs"],
    ".cjs": [".cts", ".cjs"],
  },
  conditionNames: ["source", "development", "import", "require", "node", "default"],
};

const isProjectCode = (file: string | undefined): file is string =>
  !!file && isCode(file) && !/[\\/]node_modules[\\/]/.test(file);

/** Follows relative imports, tsconfig paths and workspace packages, installed or not. */
export function createResolver(layout: Layout): Resolver {
  // To import it, Node would first scan its long CommonJS loader for exports.
  const { ResolverFactory } = createRequire(import.meta.url)("oxc-resolver") as typeof Oxc;
  const plain = new ResolverFactory(OPTIONS);
  // Kept apart, because a tsconfig that extends a missing package fails every import that asks for it.
  const withPaths = new ResolverFactory({ ...OPTIONS, tsconfig: "auto" });

  const membersAround = createWorkspaceIndex(layout.packageOf);

  function inWorkspace(specifier: string, importer: string): string | undefined {
    const [, name = "", rest = "/index"] = /^((?:@[^/]+\/)?[^/]+)(\/.+)?$/.exec(specifier) ?? [];
    const directory = membersAround(layout.packageOf(path.dirname(importer)).root).get(name);
    if (!directory) return undefined;
    // The source comes first: a package's entry points name its build output, which may be stale or absent.
    return [`./src${rest}`, specifier, `.${rest}`, "."]
      .map((guess) => plain.sync(directory, guess).path)
      .find(isProjectCode);
  }

  function resolve(specifier: string, importer: string): string | undefined {
    // The SDK's own repository has it as a workspace package, and it must stay recognisable there.
    if (isBuiltin(specifier) || specifier.startsWith("@modelcontextprotocol/")) return undefined;
    const file = specifier.startsWith(".")
      ? plain.sync(path.dirname(importer), specifier).path
      : (inWorkspace(specifier, importer) ?? withPaths.resolveFileSync(importer, specifier).path);
    return isProjectCode(file) ? file : undefined;
  }

  const targetsIn = memoizedByName(() => new Map<string, string | undefined>());
  return (specifier, importer) => {
    const targets = targetsIn(path.dirname(importer));
    if (!targets.has(specifier)) targets.set(specifier, resolve(specifier, importer));
    return targets.get(specifier);
  };
}
