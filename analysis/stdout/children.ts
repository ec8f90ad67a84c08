// Child processes that share the server's stdout. They write to the descriptor, where the runtime cannot see it.
import type * as Ast from "yuku";
import type { Edit } from "../check.ts";
import { isCallbackOfPromise } from "../children/spawns.ts";
import { appendProperty, insertAt, quoted } from "../edits/layout.ts";
import type { SourceFile, SourceText } from "../source-file.ts";
import { isConditional } from "../startup/order.ts";
import { isProcessMember } from "../startup/process.ts";
import { assignedValuesOf, variableAt, variableOf } from "../syntax/bindings.ts";
import { isLiteral, keyOf, propertyOf, stringOf, unwrap, withWrappers } from "../syntax/expressions.ts";
import { enclosingFunctionOf } from "../syntax/functions.ts";
import { contains, fileOf, nodesOf, rangeOf, textOf, type Node } from "../syntax/tree.ts";
import { isExternal } from "../values/expressions.ts";
import type { Write } from "./writes.ts";

const MODULE_TEXT = /["'](?:(?:node:)?child_process|cross-spawn|execa)["']/;
const SHARING_TEXT = /["'`]inherit["'`]|\bfork\b|\bstdio["']?\s*:\s*\[[^\]]*(?:\b1\b|stdout)/;

export function mayShareStdout({ text }: SourceText): boolean {
  return MODULE_TEXT.test(text) && SHARING_TEXT.test(text);
}

export function childrenIn(file: SourceFile): Write[] {
  return mayShareStdout(file) ? nodesOf(file, "CallExpression").flatMap((call) => childAt(call) ?? []) : [];
}

function childAt(call: Ast.CallExpression): Write | undefined {
  const isFork = isExternal(call.callee, /^child_process$/, /^fork$/);
  // `exec` and `execFile` always pipe, whatever their options say.
  const takesStdio =
    isFork ||
    isExternal(call.callee, /^(?:child_process|cross-spawn|execa)$/, /^(?:spawn|\w*[sS]ync|execa\w*|)$/);
  const last = call.arguments.at(-1);
  // A program that starts itself again hands the whole protocol to that child.
  if (!takesStdio || !last || call.arguments.some((each) => /\bprocess\.argv(?!\[0\])/.test(textOf(each))))
    return undefined;

  const edits = choicesOf(last).flatMap((options) =>
    options.type === "ObjectExpression" ? redirectsIn(options, isFork) : [],
  );
  const endsInList =
    last.type === "ArrayExpression" || (call.arguments.length === 1 && last.type !== "SpreadElement");
  if (isFork && endsInList) edits.push(insertAt(last.end, `, { stdio: ${stdioList(call, true)} }`));
  if (edits.length === 0) return undefined;
  // Options that are written elsewhere may serve other calls too.
  const isOwn = edits.every(({ range }) => call.start <= range[0] && range[1] <= call.end);
  const fn = enclosingFunctionOf(call);
  // A promise runs its callback at once, so that is part of the code around it.
  const place = fn && isCallbackOfPromise(fn) && !isConditional(call) ? fn.parent : call;
  return { kind: "child", call, place, ...(isOwn && { edits }) };
}

/** What an expression may be: either side of a condition, or the one value of a variable. */
function choicesOf(node: Node, depth = 0): Node[] {
  const inner = unwrap(node);
  const variable = variableOf(inner);
  const values = variable ? assignedValuesOf(variable) : [];
  const next =
    inner.type === "ConditionalExpression"
      ? [inner.consequent, inner.alternate]
      : values.length === 1 && !contains(values[0] as Node, inner)
        ? values
        : [];
  return next.length > 0 && depth < 5 ? next.flatMap((each) => choicesOf(each, depth + 1)) : [inner];
}

function redirectsIn(options: Ast.ObjectExpression, isFork: boolean): Edit[] {
  const stdio = propertyOf(options, "stdio") ?? propertyOf(options, "stdout");
  if (options.properties.some((part) => !keyOf(part) && part.start > (stdio?.start ?? 0))) return [];
  if (stdio && keyOf(stdio) === "stdout") return redirectStream(stdio.value, true);
  if (stdio) return choicesOf(stdio.value).flatMap((value) => redirectStdio(value, isFork));

  const silent = propertyOf(options, "silent");
  if (!isFork || (silent && !isLiteral(silent.value, false))) return [];
  const property = `stdio: ${stdioList(options, true)}`;
  return options.properties.length > 0
    ? appendProperty(options, property)
    : [{ range: rangeOf(options), text: `{ ${property} }` }];
}

function redirectStdio(value: Node, isFork: boolean): Edit[] {
  if (stringOf(value) === "inherit")
    return [{ range: rangeOf(withWrappers(value)), text: stdioList(value, isFork) }];
  if (value.type !== "ArrayExpression" || value.elements[0]?.type === "SpreadElement") return [];
  return value.elements
    .slice(1, 3)
    .flatMap((stream, index) => (stream ? redirectStream(stream, index === 0) : []));
}

/** A number where there was none could change which of `spawn`'s types applies, and a stream does not. */
function redirectStream(stream: Node, isStdout: boolean): Edit[] {
  return choicesOf(stream).flatMap((value) => {
    const range = rangeOf(withWrappers(value));
    if (isLiteral(value, 1)) return [{ range, text: "2" }];
    const isShared = isProcessMember(value, "stdout") || (isStdout && stringOf(value) === "inherit");
    const own = variableAt(value, "process");
    const isShadowed = own && !isExternal(own.declarations[0] as Node, /^process$/, /^$/);
    return isShared ? [{ range, text: isShadowed ? "2" : "process.stderr" }] : [];
  });
}

function stdioList(place: Node, isFork: boolean): string {
  const [inherit, ipc] = ["inherit", "ipc"].map((word) => quoted(fileOf(place), word));
  return `[${inherit}, 2, ${inherit}${isFork ? `, ${ipc}` : ""}]`;
}
