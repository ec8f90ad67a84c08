import type * as Ast from "yuku";
import type { FunctionNode } from "../syntax/functions.ts";
import { isExternal } from "../values/expressions.ts";
import type { Value } from "../values/value.ts";
import { usesOf } from "../values/variables.ts";
import { LIBRARIES } from "./libraries.ts";

const givers = LIBRARIES.flatMap(({ module, givesServer }) => (givesServer ? [{ module, givesServer }] : []));

/** Whether a call builds a server and passes it to its first argument. */
export function givesServer(call: Ast.CallExpression): boolean {
  return givers.some((library) => isExternal(call.callee, library.module, library.givesServer));
}

/** The value that a library passes to a callback's parameter, where that is a server. */
export function parameterFromLibrary(fn: FunctionNode, index: number): Value | undefined {
  const isGiven =
    index === 0 &&
    usesOf(fn).some(
      (use) =>
        use.parent?.type === "CallExpression" &&
        use.parent.arguments[0] === use &&
        use.parent.callee.type === "Identifier" &&
        givesServer(use.parent),
    );
  return isGiven
    ? { kind: "external", module: "@modelcontextprotocol/sdk", path: "McpServer.new" }
    : undefined;
}
