// Decides from the text alone whether a file may return a failure. Parsing costs a hundred times as much.
import { importsOf } from "../imports.ts";
import { memoized } from "../maps.ts";
import { dependsOn, dependsOnMcp, LIBRARIES } from "../mcp/libraries.ts";
import { mayRegister } from "../mcp/registrations.ts";
import type { SourceText } from "../source-file.ts";

const CONTENT_ITEM = /type["']?\s*:\s*["'`](?:text|error)["'`]|content:\s*\[(?:\]|\s*\{\s*type\b)/;
const RETURNED_CALL =
  /(?:return|=>|[?:]|\b(?:const|let) \w+ =)[\s(]+(?:await )?(?:[\w$]+\??\.)*([\w$]+)\s*[(<]/g;
const DEFINED_NAME =
  /(?:function |const |let |var | as |exports(?:\.| = \{ )|^[ \t]{1,4}(?:[a-z]+ )*)([\w$]+)(?: ?[(<=}]|[:,])/gm;
const FUNCTION_NAME = /(?:function|const) ([\w$]+)/g;
const RENAMED =
  /(?:\b(?:as|import)\s+|: (?=[\w$]+[^{}()]{0,200}\} = require\()|\b(?:const|let|var) (?=[\w$]+ = require\())([\w$]+)/g;
const FORWARDS = /export (?:\*|\{[^}]*\} from)|module\.exports|class \w+[^{]* extends /;
/** Every class and object has these, so they say nothing about which helper is meant. */
const COMMON_NAME =
  /^(?:if|for|while|switch|catch|return|constructor|async|function|map|filter|stringify|parse)$/;

export const mayReturnFailure = memoized(
  (file: SourceText) => hasContentItem(file) || mayReturnPlainFailure(file) || mayCallResultHelper(file),
);

const hasContentItem = memoized(
  ({ text }: SourceText) => CONTENT_ITEM.test(text) && /content|Content|MCPTool/.test(text),
);

function mayReturnPlainFailure(file: SourceText): boolean {
  if (mayRegister(file) && LIBRARIES.some((library) => library.plainResults && dependsOn(file, library)))
    return true;
  const { text } = file;
  const definesTool =
    /(?:inputSchema|parameters|schema)[:,]/.test(text) &&
    /(?:execute|handler?|run|callback|cb)[:(]/.test(text);
  return definesTool && /\b(?:if|catch)\b/.test(text) && dependsOnMcp(file);
}

const namesIn = (text: string, pattern: RegExp): Set<string> =>
  new Set(
    Array.from(text.matchAll(pattern), (match) => match[1] as string).filter(
      (name) => !COMMON_NAME.test(name),
    ),
  );

const definedIn = memoized(({ text }: SourceText) => namesIn(text, DEFINED_NAME));
const functionsIn = memoized(({ text }: SourceText) => namesIn(text, FUNCTION_NAME));
const returnedCallsIn = memoized(({ text }: SourceText) => [...namesIn(text, RETURNED_CALL)]);

/** The files with content items that a file imports, directly or through a barrel or a base class. */
const buildersOf = (file: SourceText): SourceText[] => importsOf(file).flatMap(buildersBehind);

const buildersBehind = memoized((file: SourceText) =>
  [file, ...(FORWARDS.test(file.text) ? importsOf(file) : [])].filter(hasContentItem),
);

const returnsBuiltResult = memoized((file: SourceText): boolean => {
  const builders = buildersOf(file);
  if (builders.length === 0) return false;
  // A helper that is imported under another name is defined under neither.
  const renamed = namesIn(file.text, RENAMED);
  return returnedCallsIn(file).some(
    (name) => renamed.has(name) || builders.some((builder) => definedIn(builder).has(name)),
  );
});

function mayCallResultHelper(file: SourceText): boolean {
  if (!/catch|[Ee]rr|[Ff]ail|if ?\(/.test(file.text)) return false;
  // The helper may itself only call the one that builds the result.
  return (
    returnsBuiltResult(file) ||
    importsOf(file).some(
      (imported) =>
        returnsBuiltResult(imported) && returnedCallsIn(file).some((name) => functionsIn(imported).has(name)),
    )
  );
}
