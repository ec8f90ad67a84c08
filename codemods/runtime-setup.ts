import path from "node:path";
import { formattersOf } from "../project/formatter.ts";
import { ignoreRules, isIgnored } from "../project/ignore-rules.ts";
import type { Layout } from "../project/layout.ts";
import { relativePath } from "../project/paths.ts";
import { Refusal } from "../project/refusal.ts";
import { publishedWithout } from "../project/published-files.ts";
import { runtimeState, runtimeText } from "../project/runtime-file.ts";
import { readIfPresent } from "../project/source-text.ts";
import { type Change, changeOf, withLineEndingsOf } from "./changes.ts";
import { withPublishedFile } from "./files-list.ts";
import { JEST_CONFIGS, withRuntimeMapping } from "./jest-mapper.ts";

/** Why a file that is not a source changes. A `package.json` may have two reasons. */
export type Purpose = "runtime" | "publish" | "prettier" | "jest";

export interface SetupChange extends Change {
  readonly purposes: readonly Purpose[];
}

/**
 * Collects the writes that give source files a working runtime: the file itself, and the lines that
 * get it published, show it to Jest and keep Prettier off it. They must reach the disk before the files
 * that import it.
 */
export class RuntimeSetup {
  readonly #changes = new Map<string, SetupChange>();
  readonly #layout: Layout;
  readonly #provided = new Set<string>();

  constructor(layout: Layout) {
    this.#layout = layout;
  }

  get changes(): SetupChange[] {
    return [...this.#changes.values()];
  }

  /** Sees to it that a runtime file exists and is up to date, unless someone edited it. */
  provide(runtime: string): void {
    if (this.#provided.has(runtime)) return;
    const stored = readIfPresent(runtime);
    const state = stored && runtimeState(runtime, stored.text);
    if (state === "foreign") {
      throw new Refusal(
        `The runtime's name is taken by your own ${path.basename(runtime)}. Rename that, or use --runtime package.`,
      );
    }
    if (!stored) this.#hideFromPrettier(runtime);
    if (!stored && runtime.endsWith(".ts")) this.#showToJest(runtime);
    if (!stored || state === "outdated")
      this.#edit(runtime, "runtime", (text) => withLineEndingsOf(text, runtimeText(runtime)));
    this.#provided.add(runtime);
  }

  /** Sees to it that a source file is not published without the runtime that it imports. */
  publishWith(source: string, runtime: string): void {
    const pack = this.#layout.packageOf(path.dirname(source));
    if (!publishedWithout(pack, source, runtime)) return;
    this.#edit(path.join(pack.root, "package.json"), "publish", (text) =>
      withPublishedFile(text, relativePath(pack.root, runtime)),
    );
  }

  /** Prettier has no comment that covers a whole file, and a reformatted runtime would count as edited. */
  #hideFromPrettier(runtime: string): void {
    for (const { name, folder } of formattersOf(path.dirname(runtime))) {
      if (name === "Biome") continue;
      this.#edit(path.join(folder, ".prettierignore"), "prettier", (text) => {
        if (isIgnored([ignoreRules(folder, text)], runtime, false)) return text;
        const separator = text === "" || text.endsWith("\n") ? "" : "\n";
        return text + withLineEndingsOf(text, `${separator}${path.basename(runtime)}\n`);
      });
    }
  }

  #showToJest(runtime: string): void {
    const { root } = this.#layout.packageOf(path.dirname(runtime));
    for (const name of JEST_CONFIGS) this.#edit(path.join(root, name), "jest", withRuntimeMapping);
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
