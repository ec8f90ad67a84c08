import type * as Ast from "yuku";
import type { Edit, Fix } from "../check.ts";
import { indentStepOf, insertAfter, insertAt, lineStartOf, styleOf, surround } from "../edits/layout.ts";
import { runtimeName } from "../edits/runtime-import.ts";
import { isPlainReference, keyOf, unwrap } from "../syntax/expressions.ts";
import { canComplete, isFunction, type FunctionNode } from "../syntax/functions.ts";
import { fileOf, rangeOf, textOf, walk, type Node } from "../syntax/tree.ts";
import { functionOf } from "../values/expressions.ts";

type Inline = Ast.CatchClause | FunctionNode;

const isInline = (node: Node): node is Inline => node.type === "CatchClause" || isFunction(node);

/** Makes an error handler end in `fatal`, after all that it does today. */
export function endInFatal(handler: Node): Fix | undefined {
  const edits = editsFor(unwrap(handler), runtimeName(fileOf(handler), "fatal"));
  return edits && { edits, imports: ["fatal"] };
}

/** For a catch with clean-up after it, which `fatal` would exit ahead of. */
export function endInRethrow(handler: Node): Fix | undefined {
  if (handler.type !== "CatchClause" || !canComplete(handler.body)) return undefined;
  const error = errorOf(handler);
  const edits = error && appendTo(handler.body, `throw ${error.name}`);
  return edits && { edits: [...error.edits, ...edits], imports: [] };
}

function editsFor(handler: Node, fatal: string): Edit[] | undefined {
  if (addsNothing(handler)) return [{ range: rangeOf(handler), text: fatal }];
  if (!isInline(handler)) return callThen(handler, fatal);
  const error = errorOf(handler);
  if (!error) return undefined;
  const call = `${fatal}(${error.name})`;
  const edits =
    handler.body.type === "BlockStatement" ? appendTo(handler.body, call) : intoBlock(handler.body, call);
  return edits && [...error.edits, ...edits];
}

/** `fatal` logs the error itself, so it can take the place of a handler that does no more than that. */
function addsNothing(handler: Node): boolean {
  if (!isFunction(handler)) return /^console\.\w+(?:\.bind\(console\))?$/.test(textOf(handler));
  return /^(?:\{\s*\}|null|undefined|void 0)$/.test(textOf(handler.body));
}

/** Turns an exit with the code 0 into a failure, which gives the reason if the handler does not. */
export function failInstead(handler: Node, exit: Ast.CallExpression): Fix {
  const inner = unwrap(handler);
  const error = isInline(inner) ? errorOf(inner) : undefined;
  const isReported = isInline(inner) && error && mentions(inner.body, error.name);
  if (error && !isReported) {
    const text = `${runtimeName(fileOf(exit), "fatal")}(${error.name})`;
    return { edits: [...error.edits, { range: rangeOf(exit), text }], imports: ["fatal"] };
  }
  const [code] = exit.arguments;
  return { edits: [code ? { range: rangeOf(code), text: "1" } : insertAt(exit.end - 1, "1")], imports: [] };
}

/** Whether code reads or declares a variable of that name. */
function mentions(code: Node, name: string): boolean {
  const isKey = ({ parent }: Ast.Identifier): boolean =>
    keyOf(parent) === name && !(parent.type === "Property" && textOf(parent.value) === name);
  let found = false;
  walk(code, (node) => void (found ||= node.type === "Identifier" && node.name === name && !isKey(node)));
  return found;
}

function unusedName(node: Node): string {
  let name = "error";
  for (let attempt = 1; mentions(node, name); attempt++) name = attempt === 1 ? "cause" : `cause${attempt}`;
  return name;
}

/** The name of a handler's error, with the edits that declare it where the author left it out. */
function errorOf(handler: Inline): { name: string; edits: Edit[] } | undefined {
  const parameter = handler.type === "CatchClause" ? handler.param : handler.params[0];
  if (parameter) return parameter.type === "Identifier" ? { name: parameter.name, edits: [] } : undefined;
  const name = unusedName(handler);
  const { start } = handler;
  if (handler.type === "CatchClause")
    return { name, edits: [insertAt(start + "catch".length, ` (${name})`)] };
  const head = /^(?:async\s*)?(?:function\s*[\w$]*\s*)?\(/.exec(textOf(handler));
  return head ? { name, edits: [insertAt(start + head[0].length, name)] } : undefined;
}

/** The line breaks, with their indentation, for a new block on the line where a node starts. */
function blockLayoutAt(node: Node): { inside: string; outside: string } {
  const file = fileOf(node);
  const line = file.text.slice(lineStartOf(file.text, node.start), node.start);
  const outside = styleOf(file).newline + (/^[ \t]*/.exec(line)?.[0] ?? "");
  return { inside: outside + indentStepOf(file), outside };
}

function appendTo(block: Ast.BlockStatement, call: string): Edit[] | undefined {
  const file = fileOf(block);
  const { semicolon } = styleOf(file);
  const last = block.body.at(-1);
  if (last?.type === "ReturnStatement" && !last.argument) {
    // A `return` after `fatal` would be unreachable code, which a compiler may be set to refuse.
    return [insertAt(last.start + "return".length, ` ${call}`)];
  }
  if (!canComplete(block)) return undefined;
  if (last) return [insertAfter(last, call + semicolon)];

  // The block is empty but for comments, which stay.
  const { inside, outside } = blockLayoutAt(block);
  const end = block.end - 1;
  const filled = block.start + textOf(block).slice(0, -1).trimEnd().length;
  const isClosedBelow = /[\r\n]/.test(file.text.slice(filled, end));
  if (isClosedBelow) return [insertAt(filled, inside + call + semicolon)];
  return [{ range: [filled, end], text: inside + call + semicolon + outside }];
}

function intoBlock(body: Node, call: string): Edit[] | undefined {
  const file = fileOf(body);
  const arrow = body.parent;
  const head = file.text.slice(arrow.start, body.start);
  // Parentheses or a comment stand around the expression.
  if (!head.trimEnd().endsWith("=>") || arrow.end !== body.end) return undefined;
  const { semicolon } = styleOf(file);
  const { inside, outside } = blockLayoutAt(arrow);
  return [
    { range: [arrow.start + head.trimEnd().length, body.start], text: ` {${inside}` },
    insertAt(body.end, `${semicolon}${inside}${call}${semicolon}${outside}}`),
  ];
}

/** For a handler that is named and not written in place, and may have other callers. */
function callThen(handler: Node, fatal: string): Edit[] | undefined {
  if (!isPlainReference(handler)) return undefined;
  const fn = functionOf(handler);
  // `unhandledRejection` passes a second argument.
  if (fn && fn.params.length > 1) return undefined;
  const name = unusedName(handler);
  const { semicolon } = styleOf(fileOf(handler));
  const { inside, outside } = blockLayoutAt(handler);
  const [async, wait] = fn?.async ? ["async ", "await "] : ["", ""];
  const passed = fn?.params.length === 0 ? "" : name;
  return surround(
    handler,
    `${async}(${name}) => {${inside}${wait}`,
    `(${passed})${semicolon}${inside}${fatal}(${name})${semicolon}${outside}}`,
  );
}
