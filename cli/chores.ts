import path from "node:path";
import { isTypeScript } from "../analysis/source-file.ts";
import { RUNTIME_PACKAGE } from "../analysis/values/value.ts";
import type { Migration } from "../codemods/migrate-project.ts";
import { dockerCopyWithout } from "../project/dockerfiles.ts";
import type { Layout } from "../project/layout.ts";
import { relativePath } from "../project/paths.ts";
import type { RuntimeLocation } from "../project/runtime-location.ts";
import { allowsTsImports } from "../project/tsconfigs.ts";
import { RUNTIME_ADVICE, shellWord } from "./wording.ts";

/** A step outside the source code that the migration cannot take for the user. */
export interface Chore {
  readonly path: string;
  readonly line: number;
  readonly message: string;
}

export function choresOf({ sources, editedRuntimes, layout }: Migration): Chore[] {
  const chores = [
    ...editedRuntimes.map((file) => ({
      path: file,
      line: 1,
      message: RUNTIME_ADVICE["edited-and-outdated"],
    })),
    ...sources.flatMap(({ path: source, runtime }) =>
      runtime
        ? [dependency, dockerCopies, compilerSettings, gitIgnores].flatMap((find) =>
            find(source, runtime, layout),
          )
        : [],
    ),
  ];
  return [...new Map(chores.map((chore) => [chore.path + chore.message, chore])).values()];
}

function dependency(source: string, { specifier }: RuntimeLocation, layout: Layout): Chore[] {
  const { root, manifest } = layout.packageOf(path.dirname(source));
  if (specifier !== RUNTIME_PACKAGE || manifest.dependencies?.["mcp-harden"]) return [];
  const message = `The server now imports ${RUNTIME_PACKAGE}, and cannot start without it. Add mcp-harden to "dependencies".`;
  return [{ path: path.join(root, "package.json"), line: 1, message }];
}

function gitIgnores(source: string, { path: runtime }: RuntimeLocation, layout: Layout): Chore[] {
  const rule = runtime && layout.gitRuleAgainst(runtime);
  if (!rule || layout.gitRuleAgainst(source)) return [];
  const message = `Git ignores the runtime file because of this line, so a commit would lack it and the server could not start. Run: git add --force ${shellWord(runtime)}`;
  return [{ ...rule, message }];
}

function dockerCopies(source: string, { path: runtime }: RuntimeLocation, layout: Layout): Chore[] {
  if (!runtime) return [];
  const { root } = layout.packageOf(path.dirname(source));
  const message = `The image would lack ${relativePath(root, runtime)}, and the server could not start. Copy that file too.`;
  return dockerCopyWithout(layout.dockerCopiesIn(root), source, runtime).map((copy) => ({
    ...copy,
    message,
  }));
}

function compilerSettings(
  source: string,
  { path: runtime, specifier }: RuntimeLocation,
  layout: Layout,
): Chore[] {
  if (!runtime || !isTypeScript(source)) return [];
  return layout.compilationsOf(source).flatMap((compilation) => {
    const { path: config, options, lists } = compilation;
    const chore = (message: string): Chore[] => [{ path: config, line: 1, message }];
    if (options.composite && lists(source) && !lists(runtime)) {
      const name = relativePath(path.dirname(config), runtime);
      return chore(`A composite project compiles only the files that it lists. Add "${name}" to "include".`);
    }
    if (isTypeScript(specifier) && options.noEmit && !allowsTsImports(compilation)) {
      return chore(
        `The runtime is imported as "${specifier}", as Node needs. Set "allowImportingTsExtensions".`,
      );
    }
    return [];
  });
}
