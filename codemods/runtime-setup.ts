import path from "node:path";
import { memoizedByName } from "../analysis/maps.ts";
import type { SourceFile } from "../analysis/source-file.ts";
import type { ProjectHost } from "../project/host.ts";
import { type Layout, layoutOf } from "../project/layout.ts";
import { relativePath } from "../project/paths.ts";
import { publishedWithout } from "../project/published-files.ts";
import { Refusal } from "../project/refusal.ts";
import { projectTop } from "../project/repository.ts";
import { exportsOf, runtimeState, type RuntimeState, runtimeText } from "../project/runtime-file.ts";
import { type Demand, demandsUnder } from "../project/runtime-importers.ts";
import { runtimeImportsOf } from "../project/runtime-location.ts";
import { readIfPresent } from "../project/source-text.ts";
import { type Change, changeOf, withLineEndingsOf } from "./changes.ts";
import { JEST_CONFIGS, withRuntimeMapping } from "./jest-mapper.ts";
import { withListItem } from "./json-list.ts";
import { type Exclusion, exclusionsOf } from "./runtime-exclusions.ts";

/** Why a file that is not a source changes. A `package.json` may have two reasons. */
export type Purpose = "runtime" | "publish" | "jest" | Exclusion["purpose"];

export interface SetupChange extends Change {
  readonly purposes: readonly Purpose[];
}

/** A runtime file that a run has met. */
interface Runtime {
  readonly state: RuntimeState | "missing";
  /** What it exports on the disk. */
  readonly present: readonly string[];
  /** What the files of this run import from it. */
  readonly wanted: Set<string>;
  /** Whether files imported it before this run, so that files outside the run may too. */
  wasInUse: boolean;
}

const isOursToWrite = ({ state }: Runtime): boolean => ["missing", "current", "outdated"].includes(state);

/**
 * Collects the writes that give source files a working runtime: the file itself, and the lines that
 * get it published, show it to Jest and keep other tools off it. They must reach the disk before the files
 * that import it.
 */
export class RuntimeSetup {
  readonly #changes = new Map<string, SetupChange>();
  readonly #host: ProjectHost;
  readonly #layout: Layout;
  readonly #runtimes = new Map<string, Runtime>();
  readonly #demandsUnder = memoizedByName((folder) => demandsUnder(folder, this.#host));

  constructor(host: ProjectHost) {
    this.#host = host;
    this.#layout = layoutOf(host);
  }

  /** Sees to it that a runtime file exists, is up to date, and exports the names that edits are about to import. */
  provide(file: string, names: readonly string[] = []): void {
    const runtime = this.#open(file);
    const name = path.basename(file);
    if (runtime.state === "foreign") {
      throw new Refusal(
        `The runtime's name is taken by your own ${name}. Rename that, or use --runtime package.`,
      );
    }
    const lacking = names.filter((each) => !runtime.present.includes(each)).join(", ");
    if (lacking && !isOursToWrite(runtime)) {
      const remedy =
        runtime.state === "newer"
          ? "A later release of mcp-harden wrote it: run that one."
          : "It was edited, so it is not overwritten: delete it, run mcp-harden, and make your edits again.";
      throw new Refusal(`The edits to this file need ${lacking}, which ${name} lacks. ${remedy}`);
    }
    for (const each of names) runtime.wanted.add(each);
  }

  /** The same for what a file imports already. */
  provideFor(source: SourceFile): void {
    for (const { path: file, names } of runtimeImportsOf(source)) {
      const runtime = this.#open(file);
      runtime.wasInUse = true;
      for (const name of names) runtime.wanted.add(name);
    }
  }

  /** Sees to it that a source file is not published without the runtime that it imports. */
  publishWith(source: string, runtime: string): void {
    const pack = this.#layout.packageOf(path.dirname(source));
    if (!publishedWithout(pack, source, runtime)) return;
    const entry = JSON.stringify(relativePath(pack.root, runtime));
    this.#edit(path.join(pack.root, "package.json"), "publish", (text) =>
      withListItem(text, ["files"], entry),
    );
  }

  /** The writes that leave each runtime file with just what the project imports from it. */
  fittingChanges(): SetupChange[] {
    return this.#changesWith((file, { present, wanted, wasInUse }) => {
      if (!wasInUse) return [...wanted];
      const namesUnder = (folder: string): string[] => [
        ...wanted,
        ...neededOf(file, present, this.#demandsUnder(folder)),
      ];
      const { root } = this.#layout.packageOf(path.dirname(file));
      const inPackage = namesUnder(root);
      // Before a name is removed, look whether another package imports it.
      const names = present.every((name) => inPackage.includes(name))
        ? inPackage
        : namesUnder(projectTop(root));
      // A file that nothing imports yet is left with what it has.
      return names.length > 0 ? names : present;
    });
  }

  /** The writes for a caller that sees one file at a time, and so may only add. */
  growingChanges(): SetupChange[] {
    return this.#changesWith((_, { present, wanted }) => [...present, ...wanted]);
  }

  #changesWith(namesFor: (file: string, runtime: Runtime) => readonly string[]): SetupChange[] {
    for (const [file, runtime] of this.#runtimes) {
      if (!isOursToWrite(runtime)) continue;
      const text = runtimeText(file, namesFor(file, runtime));
      const hasSameNames = (): boolean => String(exportsOf(file, text)) === String(runtime.present);
      if (runtime.state !== "current" || !hasSameNames())
        this.#edit(file, "runtime", (old) => withLineEndingsOf(old, text));
    }
    return [...this.#changes.values()];
  }

  #open(file: string): Runtime {
    const known = this.#runtimes.get(file);
    if (known) return known;
    const stored = readIfPresent(file);
    const state = stored ? runtimeState(file, stored.text) : "missing";
    if (state === "missing" || state === "outdated") {
      for (const { file: config, purpose, edit } of exclusionsOf(file)) this.#edit(config, purpose, edit);
    }
    if (state === "missing" && file.endsWith(".ts")) {
      const { root } = this.#layout.packageOf(path.dirname(file));
      for (const name of JEST_CONFIGS) this.#edit(path.join(root, name), "jest", withRuntimeMapping);
    }
    const present = stored ? exportsOf(file, stored.text) : [];
    const runtime: Runtime = { state, present, wanted: new Set(), wasInUse: !!stored };
    this.#runtimes.set(file, runtime);
    return runtime;
  }

  #edit(file: string, purpose: Purpose, edit: (text: string) => string): void {
    const stored = readIfPresent(file);
    const earlier = this.#changes.get(file);
    const text = earlier?.after.slice(stored?.bom.length) ?? stored?.text ?? "";
    const edited = edit(text);
    if (edited === text) return;
    const purposes = [...new Set(earlier?.purposes).add(purpose)];
    this.#changes.set(file, { ...changeOf(file, stored, edited), purposes });
  }
}

/** An import that may be of another runtime file keeps a name in this one, but never adds one. */
function neededOf(file: string, present: readonly string[], demands: readonly Demand[]): string[] {
  return demands.flatMap(({ runtime, names, isOpen }) => {
    if (runtime !== undefined && runtime !== file) return [];
    const kept = present.filter((name) => isOpen || names.includes(name));
    return runtime ? [...names, ...kept] : kept;
  });
}
