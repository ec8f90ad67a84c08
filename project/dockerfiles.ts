import { readdirSync } from "node:fs";
import path from "node:path";
import { globMatcher } from "./published-files.ts";
import { readStored } from "./source-text.ts";

/** An instruction that copies files from beside the Dockerfile into the image. */
export interface DockerCopy {
  readonly path: string;
  readonly line: number;
  readonly covers: (file: string) => boolean;
}

export function dockerCopiesIn(folder: string): DockerCopy[] {
  const dockerfiles = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && entry.name.startsWith("Dockerfile"))
    .map(({ name }) => path.join(folder, name));
  return dockerfiles.flatMap((dockerfile) => {
    const { text } = readStored(dockerfile);
    return Array.from(text.matchAll(/^[ \t]*(?:COPY|ADD)[ \t](?!.*--from)((?:.*\\\r?\n)*.*)/gim), (match) => {
      const globs = (match[1]?.match(/[^\s\\",[\]]+/g) ?? []).slice(0, -1);
      const line = text.slice(0, match.index).split("\n").length;
      return { path: dockerfile, line, covers: globMatcher(globs, folder) };
    });
  });
}

/** The instructions that copy a source file into an image which gets no runtime. */
export function dockerCopyWithout(
  copies: readonly DockerCopy[],
  source: string,
  runtime: string,
): DockerCopy[] {
  const complete = new Set(copies.filter(({ covers }) => covers(runtime)).map((copy) => copy.path));
  return copies.filter((copy) => !complete.has(copy.path) && copy.covers(source));
}
