import { dirname, join } from "node:path";
import type { Host, SourceFile, SourceText } from "../analysis/source-file.ts";
import { packageOf } from "./manifest.ts";
import { parse, ParseError } from "./parse.ts";
import { createResolver, type Resolver } from "./resolve.ts";
import { readStored } from "./source-text.ts";

export interface ProjectHost extends Host {
  /** Parses a text that has no BOM, or throws a `ParseError`. The same path and text give the same object. */
  parse(path: string, text: string): SourceFile;
  /** Drops everything that was read, to free memory. */
  forget(): void;
}

/** An import of something larger leads into a bundle or generated data, not to a helper. */
const MAX_IMPORTED_LENGTH = 2_000_000;

function readFromDisk(path: string): string | undefined {
  try {
    const { text, tooLarge } = readStored(path);
    return tooLarge ? undefined : text;
  } catch {
    // Whoever analyses that file itself reports why it cannot be read.
    return undefined;
  }
}

/** Gives the analysis the project's other files. `read` stands in for the disk, as for git's index. */
export function createHost(read: (path: string) => string | undefined = readFromDisk): ProjectHost {
  const targets = new Map<string, string | undefined>();
  const texts = new Map<string, SourceText | undefined>();
  const loaded = new Map<string, SourceFile | undefined>();
  const parsed = new Map<string, SourceFile>();
  let resolver: Resolver | undefined;

  function targetOf(specifier: string, importer: string): string | undefined {
    const key = `${dirname(importer)}\0${specifier}`;
    if (!targets.has(key)) targets.set(key, (resolver ??= createResolver()).resolve(specifier, importer));
    return targets.get(key);
  }

  function parseIfValid({ path, text }: SourceText): SourceFile | undefined {
    try {
      return host.parse(path, text);
    } catch (error) {
      if (error instanceof ParseError) return undefined;
      throw error;
    }
  }

  const host: ProjectHost = {
    peek(specifier, importer) {
      const path = targetOf(specifier, importer);
      if (path === undefined) return undefined;
      if (!texts.has(path)) {
        const text = read(path);
        texts.set(
          path,
          text === undefined || text.length > MAX_IMPORTED_LENGTH ? undefined : { path, text, host },
        );
      }
      return texts.get(path);
    },
    load(specifier, importer) {
      const found = host.peek(specifier, importer);
      if (found && !loaded.has(found.path)) loaded.set(found.path, parseIfValid(found));
      return found && loaded.get(found.path);
    },
    dependenciesOf: (path) => (resolver ??= createResolver()).dependenciesIn(dirname(path)),
    packageFileOf(path, names) {
      const { root } = packageOf(dirname(path));
      return { root, text: names.map((name) => read(join(root, name))).find((text) => text !== undefined) };
    },
    parse(path, text) {
      const known = parsed.get(path);
      if (known?.text === text) return known;
      const file = parse(path, text, host);
      // The first text is the one on disk, which other files will ask for. Later ones are edits of it.
      if (!known) parsed.set(path, file);
      return file;
    },
    forget() {
      for (const cache of [targets, texts, loaded, parsed]) cache.clear();
      resolver = undefined;
    },
  };
  return host;
}
