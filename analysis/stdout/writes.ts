import type * as Ast from "yuku";
import type { Edit } from "../check.ts";
import { codePattern } from "../code-pattern.ts";
import { appendProperty, insertAt } from "../edits/layout.ts";
import { importsOf } from "../imports.ts";
import type { SourceFile, SourceText } from "../source-file.ts";
import { isProcessMember } from "../startup/process.ts";
import { isRuntimeCopy } from "../startup/quick-look.ts";
import { isGlobal } from "../syntax/bindings.ts";
import { importedFrom, rootOf, type Call } from "../syntax/calls.ts";
import { calleeNameOf, isLiteral, keyOf, propertyOf, unwrap } from "../syntax/expressions.ts";
import { enclosingFunctionOf } from "../syntax/functions.ts";
import { fileOf, nodesOf, rangeOf, textOf, type Node } from "../syntax/tree.ts";
import { isExternal } from "../values/expressions.ts";
import { childrenIn, mayShareStdout } from "./children.ts";

/** A call that puts text on stdout. */
export interface Write {
  readonly kind: "print" | "banner" | "logger" | "child";
  readonly call: Call;
  /** The code whose running means that the call runs, if that is not the call itself. */
  readonly place?: Node;
  /** What keeps the text off stdout, where one edit can. */
  readonly edits?: Edit[];
  /** What it writes may be a protocol message that is built elsewhere, and belongs on stdout. */
  readonly mayBeMessage?: boolean;
}

const PRINTS = /^(?:log|info|debug)$/;
const PRINTS_OTHERWISE = /^(?:dir|table|count|timeEnd|timeLog)$/;
const PRINT_TEXT = codePattern(
  /\bconsole \??\. (?:log|info|debug|dir|table|count|time[EL])|\bstdout \??\. write\b/,
);
const LOGGER_TEXT = /["'](?:pino|winston)["']/;

/** 16.6.0 and 17 print a banner to stdout. 16.6.1 is quiet again, and 18 prints it to stderr. */
const NOISY_DOTENV = /^(?:[~^=v]*17(?:\.|$)|[=v]*16\.6\.0$)/;

function hasNoisyDotenv({ text, host, path }: SourceText): boolean {
  if (!/["']dotenv["']/.test(text) || text.includes("DOTENV_CONFIG_QUIET")) return false;
  return NOISY_DOTENV.test(host.dependenciesOf(path)["dotenv"] ?? "");
}

export function mayWrite(file: SourceText): boolean {
  return (
    PRINT_TEXT.test(file.text) || LOGGER_TEXT.test(file.text) || hasNoisyDotenv(file) || mayShareStdout(file)
  );
}

export function writesIn(file: SourceFile): Write[] {
  const calls = nodesOf(file, "CallExpression");
  return [
    ...calls.map(printAt),
    ...childrenIn(file),
    ...(hasNoisyDotenv(file) ? calls.map(bannerAt) : []),
    ...(LOGGER_TEXT.test(file.text) ? [...calls, ...nodesOf(file, "NewExpression")].map(loggerAt) : []),
  ].filter((write) => !!write);
}

function printAt(call: Ast.CallExpression): Write | undefined {
  const callee = unwrap(call.callee);
  if (callee.type !== "MemberExpression" || callee.computed) return undefined;
  const name = keyOf(callee) ?? "";
  if ((PRINTS.test(name) || PRINTS_OTHERWISE.test(name)) && isGlobal(callee.object, "console")) {
    if (isProtocolMessage(call)) return undefined;
    return {
      kind: "print",
      call,
      mayBeMessage: mayBeMessage(call),
      ...(PRINTS.test(name) && { edits: [{ range: rangeOf(callee.property), text: "error" }] }),
    };
  }
  const stream = unwrap(callee.object);
  if (name !== "write" || !isProcessMember(stream, "stdout") || isProtocolMessage(call)) return undefined;
  if (stream.type !== "MemberExpression" || stream.computed) return { kind: "print", call };
  const edits = [{ range: rangeOf(stream.property), text: "stderr" }];
  return { kind: "print", call, edits, mayBeMessage: mayBeMessage(call) };
}

function mayBeMessage(call: Ast.CallExpression): boolean {
  const [text] = call.arguments;
  if (!text || /^["'`][^{$]/.test(textOf(text))) return false;
  const file = fileOf(call);
  return [file, ...importsOf(file)].some((each) => /jsonrpc/i.test(each.text) && !isRuntimeCopy(each));
}

/** Some servers write a notification, or a whole transport, by hand. */
function isProtocolMessage(call: Ast.CallExpression): boolean {
  const [text] = call.arguments;
  if (!text || text.type === "Literal" || call.arguments.length > 1) return false;
  const fn = enclosingFunctionOf(call);
  return /jsonrpc|serializeMessage/i.test(fn ? textOf(fn) : fileOf(call).text);
}

/** Resolving every callee would load every file that this one imports. */
function isCallInto(call: Call, module: RegExp, path: RegExp): boolean {
  const source = importedFrom(call);
  const mayBe = source === undefined ? rootOf(call).type === "Identifier" : module.test(source);
  return mayBe && isExternal(call.callee, module, path);
}

function bannerAt(call: Ast.CallExpression): Write | undefined {
  if (!isCallInto(call, /^dotenv$/, /^config(?:Dotenv)?$/)) return undefined;
  const [options] = call.arguments;
  if (!options) return { kind: "banner", call, edits: [insertAt(call.end - 1, "{ quiet: true }")] };
  // Options from elsewhere may well hold `quiet`.
  if (options.type !== "ObjectExpression" || options.properties.some((part) => !keyOf(part)))
    return undefined;
  const quiet = propertyOf(options, "quiet");
  if (quiet) return isLiteral(quiet.value, false) ? { kind: "banner", call } : undefined;
  const edits =
    options.properties.length > 0
      ? appendProperty(options, "quiet: true")
      : [{ range: rangeOf(options), text: "{ quiet: true }" }];
  return { kind: "banner", call, edits };
}

/** pino and winston's console transport write to stdout unless they are told otherwise. */
function loggerAt(call: Call): Write | undefined {
  const [options, ...others] = call.arguments as Node[];
  const isSpeltOut = !options || (options.type === "ObjectExpression" && options.properties.every(keyOf));
  if (!isSpeltOut || others.length > 0) return undefined;
  if (
    options &&
    /\b(?:transport|stderrLevels|silent|enabled|log)\b\s*[:,}(]|["']silent["']/.test(textOf(options))
  )
    return undefined;
  const isLogger =
    calleeNameOf(call) === "Console"
      ? isCallInto(call, /^winston$/, /^transports\.Console$/)
      : isCallInto(call, /^pino$/, /^(?:pino)?$/);
  return isLogger ? { kind: "logger", call } : undefined;
}
