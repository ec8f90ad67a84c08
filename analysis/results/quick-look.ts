// Decides from the text alone whether a file may return a failure. Parsing costs a hundred times as much.
import { codePattern } from "../code-pattern.ts";
import { importsOf } from "../imports.ts";
import { memoized } from "../maps.ts";
import { dependsOn, dependsOnMcp, LIBRARIES } from "../mcp/libraries.ts";
import { mayRegister } from "../mcp/registrations.ts";
import type { SourceText } from "../source-file.ts";

const CONTENT_ITEM = codePattern(/type["']? : ["'`](?:text|error)["'`]/);
const CONTENT_LIST = codePattern(/content["']? [:=] \[/);
const TOOL_SCHEMA = codePattern(/(?:inputSchema|parameters|schema)["']? [:,}]/);
const TOOL_HANDLER = codePattern(/(?:execute|handler?|run|callback|cb)["']? [:(]/);

/** The last name in a call whose value is used, or a name that is returned as it is. */
const USED_NAME = codePattern(
  /(?:\breturn\b|=>|[?:=]|\|\||&&)(?= (?:(?:\(|await\b|new\b) )*(?:[\w$]+ (?:\( \) )?(?:[?!] )?\. )*([\w$]+) [(<])|\breturn\b(?= (?:[\w$]+ \. )*([\w$]+))/g,
);
/** A name that is declared, assigned, exported or given to a member. Some calls look the same. */
const DEFINED_NAME = codePattern(/(?<![\w$.])([\w$]+)(?= [(<=:,}])|\.([\w$]+)(?= =[^=])/g);
const RENAMED = codePattern(
  /(?:\b(?:as|import)\b |: (?=[\w$]+ (?:, [\w$]+ (?:: [\w$]+ )?)*(?:, )?\} = require\b)|\b(?:const|let|var)\b (?=[\w$]+ = require\b))([\w$]+)/g,
);
const FORWARDS = codePattern(/\bexport (?:\*|\{)|\bmodule \. exports|\bextends\b/);
/** Every file has these, so they say nothing about which helper is meant. */
const COMMON_NAME =
  /^(?:if|for|while|switch|catch|return|constructor|async|await|new|function|map|filter|stringify|parse|true|false|null|undefined|Promise|String|Number|Array|Record)$/;

export const mayReturnFailure = memoized(
  (file: SourceText) => buildsResult(file) || mayReturnPlainFailure(file) || usesResultHelper(file),
);

const hasContent = memoized(({ text }: SourceText) => CONTENT_ITEM.test(text) || CONTENT_LIST.test(text));

const buildsResult = (file: SourceText): boolean => /[cC]ontent|MCPTool/.test(file.text) && hasContent(file);

function mayReturnPlainFailure(file: SourceText): boolean {
  if (mayRegister(file) && LIBRARIES.some((library) => library.plainResults && dependsOn(file, library)))
    return true;
  const hasToolClasses = LIBRARIES.some((library) => library.toolClass && dependsOn(file, library));
  if (hasToolClasses && file.text.includes("extends")) return true;
  return TOOL_SCHEMA.test(file.text) && TOOL_HANDLER.test(file.text) && dependsOnMcp(file);
}

const namesIn = (pattern: RegExp): ((file: SourceText) => Set<string>) =>
  memoized(({ text }: SourceText) => {
    const names = new Set(Array.from(text.matchAll(pattern), (match) => (match[1] ?? match[2]) as string));
    return new Set([...names].filter((name) => !COMMON_NAME.test(name)));
  });

const definedIn = namesIn(DEFINED_NAME);
const usedIn = namesIn(USED_NAME);
const renamedIn = namesIn(RENAMED);

/** A file, and what it may pass on as a barrel or a subclass. */
const behind = memoized((file: SourceText) => [file, ...(FORWARDS.test(file.text) ? importsOf(file) : [])]);

/** A test of whether a file uses a name from one of the files that it imports and that pass `isHelper`. */
function using(isHelper: (file: SourceText) => boolean): (file: SourceText) => boolean {
  const helpersBehind = memoized((file: SourceText) => behind(file).filter(isHelper));
  return memoized((file: SourceText) => {
    const helpers = [...new Set(importsOf(file).flatMap(helpersBehind))];
    if (helpers.length === 0) return false;
    // A helper that is imported under another name cannot be found by the name that is called.
    return [...usedIn(file)].some(
      (name) => renamedIn(file).has(name) || helpers.some((helper) => definedIn(helper).has(name)),
    );
  });
}

/** The same, where the helper may itself only call another. */
export function usingHelperOf(builds: (file: SourceText) => boolean): (file: SourceText) => boolean {
  const usesBuilder = using(builds);
  return using((file) => builds(file) || usesBuilder(file));
}

const usesResultHelper = usingHelperOf(hasContent);

/** A test of whether a file, or one that it reaches in so many imports, has all of some code. See `codePattern`. */
export function leadsTo(hops: number, ...patterns: RegExp[]): (file: SourceText) => boolean {
  if (hops > 0) {
    const nearer = leadsTo(hops - 1, ...patterns);
    return memoized((file: SourceText) => nearer(file) || importsOf(file).some(nearer));
  }
  const codes = patterns.map(codePattern);
  return memoized(({ text }: SourceText) => codes.every((code) => code.test(text)));
}
