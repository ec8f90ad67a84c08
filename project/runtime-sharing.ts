// One copy of the runtime for each package. Every answer follows from the files on the disk, and not from the
// order in which they are migrated, so that the CLI, jscodeshift and ESLint agree.
import { existsSync } from "node:fs";
import path from "node:path";
import { checks, findingsOf, runtimeImportOf } from "../analysis/index.ts";
import { memoized, memoizedByName } from "../analysis/maps.ts";
import { type Host, isTypeScript, type SourceFile } from "../analysis/source-file.ts";
import { dockerCopyWithout } from "./dockerfiles.ts";
import { isRuntimeFile, RUNTIME_NAME } from "./file-kinds.ts";
import { findFiles } from "./find-files.ts";
import { type Layout, layoutOf } from "./layout.ts";
import { isInside, relativePath } from "./paths.ts";
import { leftOutByNpmIgnore, publishedWithout } from "./published-files.ts";
import { runtimeState } from "./runtime-file.ts";
import { infersRootDir, SOURCE_ROOTS } from "./runtime-folder.ts";
import { readIfPresent } from "./source-text.ts";

/** Top folders by how fit they are to hold the copy. Any other comes after these, and before the accessories. */
const BEST_HOMES = ["src", "source", "lib"];
const ACCESSORIES = /^(?:scripts?|examples?|demos?|samples?|bench(?:marks?)?|docs|evals?)$/;

/**
 * The copy that `source` can share in place of having `own`: one that is there already, or else the one that
 * an earlier file of its package gets. `runtimeOf` says which that is.
 */
export function sharedRuntime(
  { path: source, host }: SourceFile,
  own: string,
  runtimeOf: (file: SourceFile) => string | undefined,
): string | undefined {
  if (existsSync(own)) return undefined;
  const layout = layoutOf(host);
  const { root } = layout.packageOf(path.dirname(source));
  const { copies, sources, runtimes } = filesOf(host)(root);
  const fits = memoizedByName(
    (copy) => path.basename(copy) === path.basename(own) && canImport(source, copy, layout),
  );
  const present = copies.find(fits);
  if (present || topFolderOf(root, source) === "src") return present;

  for (const earlier of sources) {
    if (earlier === source) break;
    if (isTypeScript(earlier) !== isTypeScript(source)) continue;
    if (!runtimes.has(earlier)) {
      const file = ifRuntimeUser(earlier, host);
      runtimes.set(earlier, file && runtimeOf(file));
    }
    const copy = runtimes.get(earlier);
    if (copy && fits(copy)) return copy;
  }
  return undefined;
}

/** A package's files, with those first that are in the best place for the copy. */
const filesOf = memoized((host: Host) =>
  memoizedByName((root) => {
    const files = findFiles([root], [])
      .files.filter((file) => layoutOf(host).packageOf(path.dirname(file)).root === root)
      .map((file) => ({ file, rank: rankOf(root, file), depth: file.split(path.sep).length }))
      .sort((a, b) => a.rank - b.rank || a.depth - b.depth)
      .map(({ file }) => file);
    const isCopy = (file: string): boolean =>
      isRuntimeFile(file) && runtimeState(file, readIfPresent(file)?.text ?? "") !== "foreign";
    return {
      copies: files.filter(isCopy),
      sources: files.filter((file) => !isRuntimeFile(file)),
      runtimes: new Map<string, string | undefined>(),
    };
  }),
);

const topFolderOf = (root: string, file: string): string =>
  relativePath(root, path.dirname(file)).replace(/\/.*/, "");

function rankOf(root: string, file: string): number {
  const top = topFolderOf(root, file);
  return BEST_HOMES.includes(top)
    ? BEST_HOMES.indexOf(top)
    : BEST_HOMES.length + Number(ACCESSORIES.test(top));
}

/** The parsed file, if it imports the runtime or a migration would make it. */
function ifRuntimeUser(file: string, host: Host): SourceFile | undefined {
  const specifier = `./${path.basename(file)}`;
  const text = host.peek(specifier, file);
  if (!text || !(text.text.includes(RUNTIME_NAME) || checks.some((check) => check.mayApply(text))))
    return undefined;
  const parsed = host.load(specifier, file);
  if (!parsed || runtimeImportOf(parsed)) return parsed;
  const findings = findingsOf(checks, parsed, () => ({ strict: true, wrappers: [] }));
  return findings.some(({ finding }) => finding.fix?.imports.length) ? parsed : undefined;
}

/** Whether the copy goes wherever the source does: through the compiler, to npm and into an image. */
function canImport(source: string, copy: string, layout: Layout): boolean {
  const pack = layout.packageOf(path.dirname(source));
  const compilations = isTypeScript(source) ? layout.compilationsOf(source) : [];
  const [top, topOfCopy] = [topFolderOf(pack.root, source), topFolderOf(pack.root, copy)];
  if (top !== topOfCopy) {
    // Beside `src`, a `lib` that the compiler lists is only one more folder of sources.
    const isListed = top === "lib" && compilations.some(({ lists }) => lists(source));
    if (SOURCE_ROOTS.has(top) && !isListed) return false;
    if (ACCESSORIES.test(topOfCopy) && !ACCESSORIES.test(top)) return false;
  }
  const isCompiled = compilations.every((compilation) => {
    const { rootDir, options, lists } = compilation;
    if (rootDir && !isInside(rootDir, copy)) return false;
    return lists(copy) || !(options.composite || infersRootDir(compilation));
  });
  return (
    isCompiled &&
    !publishedWithout(pack, source, copy) &&
    (isTypeScript(source) || !leftOutByNpmIgnore(pack.root, source, copy)) &&
    dockerCopyWithout(layout.dockerCopiesIn(pack.root), source, copy).length === 0
  );
}
