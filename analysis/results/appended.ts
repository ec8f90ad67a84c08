// Some servers give each handler a response to write to, and send whatever it holds as a success.
import type { SourceFile } from "../source-file.ts";
import { isLogging } from "../startup/harmless.ts";
import { parametersOf, variableOf } from "../syntax/bindings.ts";
import { calleeNameOf } from "../syntax/expressions.ts";
import { ownNodesOf, type FunctionNode } from "../syntax/functions.ts";
import type { Node } from "../syntax/tree.ts";
import { traced } from "./flow.ts";
import { plainFunctionsOf } from "./plain-results.ts";
import { textsOf, type Text } from "./texts.ts";
import { openingOf, SAYS_FAILED } from "./vocabulary.ts";

export interface AppendedFailure {
  readonly exit: Node;
  readonly text: Text;
}

/** The returns with which a handler gives up after a call such as `response.addLine("Error: …")`. */
export function appendedFailuresIn(file: SourceFile): AppendedFailure[] {
  return [...plainFunctionsOf(file).keys()].flatMap((fn) =>
    ownNodesOf(fn.body).flatMap((node) => {
      const [only, exit] = node.type === "BlockStatement" ? node.body : [];
      if (only?.type !== "ExpressionStatement" || exit?.type !== "ReturnStatement" || exit.argument)
        return [];
      const text = failureWrittenBy(only.expression, fn);
      return text ? [{ exit, text }] : [];
    }),
  );
}

function failureWrittenBy(call: Node, fn: FunctionNode): Text | undefined {
  if (call.type !== "CallExpression" || call.callee.type !== "MemberExpression") return undefined;
  const response = variableOf(call.callee.object);
  const [line] = call.arguments;
  if (!line || !response || !parametersOf(fn).includes(response)) return undefined;
  // `response.setError(…)` is how such a server flags a failure.
  if (isLogging(call.callee) || /err|fail|reject/i.test(calleeNameOf(call) ?? "")) return undefined;
  const texts = textsOf(traced(line));
  return texts.every(({ words }) => SAYS_FAILED.test(openingOf(words))) ? texts[0] : undefined;
}
