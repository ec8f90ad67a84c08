import { dirname, join } from "node:path";
import type { Host, SourceFile, SourceText } from "../analysis/source-file.ts";
import { layoutOf } from "./layout.ts";
import { parse, ParseError } from "./parse.ts";
import { createResolver, type Resolver } from "./resolve.ts";
import { readStored, type StoredText } from "./source-text.ts";

export interface ProjectHost extends Host {
  /** A text that has no BOM, as a file of the project. Other files go on seeing the first one for its path. */
  open(path: string, text: string): SourceText;
  /** Throws a `ParseError` for bad syntax. */
  parse(source: SourceText): SourceFile;
  /** Says that the work on one file is done, so that memory can be freed. */
  release(): void;
}

/** A syntax tree takes about fifty times the room of its text. */
const CHARACTERS_KEPT_PARSED = 500_000;
const CHARACTERS_KEPT = 10_000_000;

/** Gives the analysis the project's other files. `read` stands in for the disk, as for git's index. */
export function createHost(read: (path: string) => StoredText | undefined = readStored): ProjectHost {
  const texts = new Map<string, SourceText | undefined>();
  /** The trees that an import has led to. Others die with the work on their file. */
  const imported = new Map<SourceText, SourceFile | undefined>();
  let current: { source: SourceText; file: SourceFile } | undefined;
  let resolver: Resolver | undefined;
  let characters = 0;
  let parsedCharacters = 0;

  function textAt(path: string): string | undefined {
    try {
      const stored = read(path);
      // An import of something so large leads into a bundle or generated data, not to a helper.
      return stored?.tooLarge ? undefined : stored?.text;
    } catch {
      // Whoever analyses that file itself reports why it cannot be read.
      return undefined;
    }
  }

  function parseIfValid(source: SourceText): SourceFile | undefined {
    if (source === current?.source) return current.file;
    try {
      return parse(source);
    } catch (error) {
      if (error instanceof ParseError) return undefined;
      throw error;
    }
  }

  const host: ProjectHost = {
    peek(specifier, importer) {
      const path = (resolver ??= createResolver(layoutOf(host)))(specifier, importer);
      if (path === undefined) return undefined;
      if (texts.has(path)) return texts.get(path);
      const text = textAt(path);
      return text === undefined ? void texts.set(path, undefined) : host.open(path, text);
    },
    load(specifier, importer) {
      const source = host.peek(specifier, importer);
      if (source && !imported.has(source)) {
        imported.set(source, parseIfValid(source));
        parsedCharacters += source.text.length;
      }
      return source && imported.get(source);
    },
    dependenciesOf: (path) => layoutOf(host).dependenciesIn(dirname(path)),
    packageFileOf(path, names) {
      const { root } = layoutOf(host).packageOf(dirname(path));
      return { root, text: names.map((name) => textAt(join(root, name))).find((text) => text !== undefined) };
    },
    open(path, text) {
      const known = texts.get(path);
      if (known?.text === text) return known;
      const source = { path, text, host };
      if (!known) texts.set(path, source);
      characters += text.length;
      return source;
    },
    parse(source) {
      const file = imported.get(source) ?? parse(source);
      if (source === texts.get(source.path)) current = { source, file };
      return file;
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
      resolver = undefined;
    },
  };
  return host;
}
