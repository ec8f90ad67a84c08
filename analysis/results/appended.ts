// Some servers give each handler a response to write to, and send whatever it holds as a success.
import type { SourceFile } from "../source-file.ts";
import { isLogging } from "../startup/harmless.ts";
import { parametersOf, variableOf } from "../syntax/bindings.ts";
import { calleeNameOf } from "../syntax/expressions.ts";
import { ownNodesOf, type FunctionNode } from "../syntax/functions.ts";
import type { Node } from "../syntax/tree.ts";
import { traced } from "./flow.ts";
import { plainFunctionsOf } from "./plain-results.ts";
import { textsOf } from "./texts.ts";
import { openingOf, SAYS_FAILED } from "./vocabulary.ts";

/** The calls such as `response.addLine("Error: …")` after which a handler gives up. */
export function appendedFailuresIn(file: SourceFile): Node[] {
  return [...plainFunctionsOf(file).keys()].flatMap((fn) =>
    ownNodesOf(fn.body).flatMap((node) => {
      if (node.type !== "BlockStatement") return [];
      const [only, exit, ...more] = node.body;
      const givesUp = exit?.type === "ReturnStatement" && !exit.argument && more.length === 0;
      return givesUp && only?.type === "ExpressionStatement" && writesFailure(only.expression, fn)
        ? [only]
        : [];
    }),
  );
}

function writesFailure(call: Node, fn: FunctionNode): boolean {
  if (call.type !== "CallExpression" || call.callee.type !== "MemberExpression") return false;
  const response = variableOf(call.callee.object);
  const [text] = call.arguments;
  if (!text || !response || !parametersOf(fn).includes(response)) return false;
  // `response.setError(…)` is how such a server flags a failure.
  if (isLogging(call.callee) || /err|fail|reject/i.test(calleeNameOf(call) ?? "")) return false;
  return textsOf(traced(text)).every(({ words }) => SAYS_FAILED.test(openingOf(words)));
}
