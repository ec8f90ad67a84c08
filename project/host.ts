import { dirname, join } from "node:path";
import type { Host, SourceFile, SourceText } from "../analysis/source-file.ts";
import { layoutOf } from "./layout.ts";
import { parse, ParseError } from "./parse.ts";
import { createResolver, type Resolver } from "./resolve.ts";
import { DISK, type Store, type StoredText } from "./source-text.ts";

export interface ProjectHost extends Host {
  /** A file as it is stored. Throws if it cannot be read. */
  read(path: string): SourceText & StoredText;
  /** Throws a `ParseError` for bad syntax. The text may be an edit, which other files do not see. */
  parse(source: SourceText): SourceFile;
  /** Says that the work on one file is done, so that memory can be freed. */
  release(): void;
}

/** Imported trees, which are fifty times the size of their text, are kept for the work on this much text. */
const CHARACTERS_KEPT_PARSED = 500_000;
const CHARACTERS_KEPT = 10_000_000;

/** Gives the analysis the project's other files. */
export function createHost(store: Store = DISK): ProjectHost {
  const texts = new Map<string, SourceText & StoredText>();
  /** The trees that an import has led to. Any other dies with the work on its file. */
  const imported = new Map<string, SourceFile | undefined>();
  let current: SourceFile | undefined;
  let resolve: Resolver | undefined;
  let characters = 0;
  let parsedCharacters = 0;

  function readIfUsable(path: string): SourceText | undefined {
    try {
      const source = texts.get(path) ?? (store.has(path) ? host.read(path) : undefined);
      // An import of something so large leads into a bundle or generated data, not to a helper.
      return source?.tooLarge ? undefined : source;
    } catch {
      // Whoever analyses that file itself reports why it cannot be read.
      return undefined;
    }
  }

  function parsedAlready({ path, text }: SourceText): SourceFile | undefined {
    return [imported.get(path), current].find((file) => file?.path === path && file.text === text);
  }

  function parseIfValid(source: SourceText): SourceFile | undefined {
    try {
      return parsedAlready(source) ?? parse(source);
    } catch (error) {
      if (error instanceof ParseError) return undefined;
      throw error;
    }
  }

  const host: ProjectHost = {
    peek(specifier, importer) {
      const path = (resolve ??= createResolver(layoutOf(host)))(specifier, importer);
      return path === undefined ? undefined : readIfUsable(path);
    },
    load(specifier, importer) {
      const source = host.peek(specifier, importer);
      if (source && !imported.has(source.path)) imported.set(source.path, parseIfValid(source));
      return source && imported.get(source.path);
    },
    dependenciesOf: (path) => layoutOf(host).dependenciesIn(dirname(path)),
    packageFileOf(path, names) {
      const { root } = layoutOf(host).packageOf(dirname(path));
      return { root, text: names.map((name) => readIfUsable(join(root, name))).find(Boolean)?.text };
    },
    read(path) {
      let source = texts.get(path);
      if (!source) {
        texts.set(path, (source = { ...store.read(path), path, host }));
        characters += source.text.length;
      }
      return source;
    },
    parse(source) {
      parsedCharacters += source.text.length;
      return (current = parsedAlready(source) ?? parse(source));
    },
    release() {
      current = undefined;
      if (characters <= CHARACTERS_KEPT && parsedCharacters <= CHARACTERS_KEPT_PARSED) return;
      // Trees lead to each other, as do texts, so each kind goes all at once.
      imported.clear();
      parsedCharacters = 0;
      if (characters <= CHARACTERS_KEPT) return;
      texts.clear();
      characters = 0;
      resolve = undefined;
    },
  };
  return host;
}
