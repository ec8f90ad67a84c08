import { codePattern } from "../code-pattern.ts";
import { entriesAbove, parsed } from "../importers.ts";
import { importsOf, wordsIn } from "../imports.ts";
import { memoized } from "../maps.ts";
import { dependsOnMcp } from "../mcp/libraries.ts";
import type { SourceText } from "../source-file.ts";
import { HTTP_TEXT, isRuntimeCopy, mayLeadToStdio } from "../startup/quick-look.ts";
import { requiredModuleOf } from "../syntax/expressions.ts";
import { ownNodesOf } from "../syntax/functions.ts";

/** What the text of a stdio server's files says about the process that they run in. */
export interface StdioProgram {
  /** It can also serve HTTP or run commands, and stdout is then free to use. */
  readonly hasOtherModes: boolean;
  /** It replaces `console.log` or `stdout.write` itself, or gives its transport another stream. */
  readonly redirects: boolean;
  /** An entry point loads the file. If none does, it may be a script that borrows from the server. */
  readonly loadsFile: boolean;
  /** Whether another of the server's files may use what one of them exports under a name. */
  mayUse(exporter: string, name: string): boolean;
}

const OTHER_MODE = codePattern(
  /\. command \(|["'](?:cleye|citty|clipanion|@oclif\/core)["']|\bargv (?:\[ 2 \] ===|\. includes \()/,
);
const FRAMEWORK_HTTP = codePattern(/\b(?:transportType|type) : ["'](?:httpStream|http-stream|sse)["']/);
const NAMES_STDIO = /Stdio(?:Server)?Transport|serveStdio|startStdio|["']stdio["']/;
const REDIRECT = codePattern(
  /\b(?:console (?:\. log|\[ \w+ \])|stdout \. write|global(?:This)? \. console) =[^=]|\bassign \( console\b|StdioServerTransport \([^(),]+,(?! (?:(?:process \. )?stdout|undefined)\b)/,
);

/** An import or export statement, other than one of types. */
const IMPORTS = codePattern(
  /\b(?:import |(?:im|ex)port\b(?! type\b)(?: (?:[\w$]+(?![\w$])|[{},*])){1,1000}? from )["']([^"'\n]+)/g,
);
const REQUIRES = codePattern(/\brequire \(/);

/** The modules that a file requires as it loads. Only its tree says which calls are at the top level. */
function requiredBy(source: SourceText): string[] {
  const file = REQUIRES.test(source.text) ? parsed(source) : undefined;
  return (file?.program.body ?? [])
    .filter(({ type }) => type === "VariableDeclaration" || type === "ExpressionStatement")
    .flatMap((statement) => ownNodesOf(statement))
    .flatMap((node) => (node.type === "CallExpression" ? (requiredModuleOf(node) ?? []) : []));
}

/** A module that is loaded on demand may be a command, unless it holds the server. */
const loadedBy = memoized((file: SourceText): SourceText[] => [
  ...[...Array.from(file.text.matchAll(IMPORTS), ([, name = ""]) => name), ...requiredBy(file)].flatMap(
    (name) => file.host.peek(name, file.path) ?? [],
  ),
  ...importsOf(file).filter(mayLeadToStdio),
]);

const holds = (pattern: RegExp): ((file: SourceText) => boolean) =>
  memoized(({ text }: SourceText) => pattern.test(text));

const servesHttp = holds(new RegExp(`${HTTP_TEXT.source}|${FRAMEWORK_HTTP.source}`));
const namesStdio = holds(NAMES_STDIO);
const hasCommands = holds(OTHER_MODE);
const redirects = holds(REDIRECT);
const takesAll = holds(codePattern(/\* (?:as\b [\w$]+\b )?from ["'](?!zod|node:)|\b(?:import|require) \(/));

type Program = Pick<StdioProgram, "hasOtherModes" | "redirects"> & {
  readonly files: readonly SourceText[];
  readonly paths: ReadonlySet<string>;
};

const programFrom = memoized((entry: SourceText): Program | undefined => {
  if (!mayLeadToStdio(entry)) return undefined;
  const loaded = new Set([entry]);
  for (const file of loaded) for (const imported of loadedBy(file)) loaded.add(imported);
  const files = [...loaded].filter((file) => !isRuntimeCopy(file));
  const hasHttp = files.some(servesHttp);
  // A framework speaks stdio only until it is given another transport.
  if (hasHttp && !files.some(namesStdio)) return undefined;
  return {
    files,
    paths: new Set(files.map(({ path }) => path)),
    hasOtherModes: hasHttp || files.some(hasCommands),
    redirects: files.some(redirects),
  };
});

/** The stdio server that loads a file, if there is one. */
export const stdioProgramOf = memoized((file: SourceText): StdioProgram | undefined => {
  if (!dependsOnMcp(file) && !mayLeadToStdio(file)) return undefined;
  const loading = entriesAbove(file)
    .filter(({ path }) => path !== file.path)
    .map(programFrom)
    .filter((program) => program?.paths.has(file.path));
  const programs = [...loading, programFrom(file)].filter((program) => !!program);
  if (programs.length === 0) return undefined;
  return {
    hasOtherModes: programs.some((program) => program.hasOtherModes),
    redirects: programs.some((program) => program.redirects),
    loadsFile: loading.length > 0,
    mayUse(exporter, name) {
      const importers = programs
        .flatMap(({ files }) => files)
        .filter((other) => importsOf(other).some(({ path }) => path === exporter));
      return importers.length === 0 || importers.some((other) => takesAll(other) || wordsIn(other).has(name));
    },
  };
});
