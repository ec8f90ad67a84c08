import { registrationsOf } from "../mcp/registrations.ts";
import { readsOf, variableOf, writesOf, type Variable } from "../syntax/bindings.ts";
import { isNullish, withWrappers } from "../syntax/expressions.ts";
import { enclosingFunctionOf, ownNodesOf } from "../syntax/functions.ts";
import { contains, fileOf, type Node } from "../syntax/tree.ts";
import { reachedThrough, runsOnLoad } from "./calls.ts";
import type { Guard } from "./guards.ts";
import { isCaughtWithin } from "./harmless.ts";
import { isConditional, isInLoop, statementsAfter } from "./order.ts";
import { startsIn } from "./start-paths.ts";
import type { Fate } from "./swallowed-starts.ts";

/** A variable such as `config`, which a guard before the start leaves unset and the code then relies on. */
export interface LostValue {
  readonly name: string;
  readonly fate: Fate;
}

export function valueLostBy({ node, guarded }: Guard): LostValue | undefined {
  if (node.type !== "TryStatement" || isInLoop(node)) return undefined;
  const variable = ownNodesOf(guarded)
    .map((part) =>
      part.type === "AssignmentExpression" && part.left.type === "Identifier"
        ? variableOf(part.left)
        : undefined,
    )
    .find((candidate) => candidate && isOnlySetIn(candidate, guarded) && isReliedOn(candidate, node));
  if (!variable || !runsOnLoad(node)) return undefined;
  const startsLater = reachedThrough(node).some((place) =>
    statementsAfter(place).some((statement) => startsIn(statement).length > 0),
  );
  if (!startsLater) return undefined;

  const needs = readsOutside(variable, node).filter(
    (read) => isDereferenced(read) && !isConditional(read) && !isCaughtWithin(read, undefined),
  );
  const stopsStart = needs.some((read) => enclosingFunctionOf(read) === enclosingFunctionOf(node));
  const tools = registrationsOf(fileOf(node));
  const stopsEveryTool =
    tools.length > 0 && tools.every(({ holder }) => needs.some((read) => contains(holder, read)));
  return { name: variable.name, fate: stopsStart || stopsEveryTool ? "dead" : "unsure" };
}

/** No default, no second attempt, and no other file that could test it. */
function isOnlySetIn(variable: Variable, block: Node): boolean {
  const declarator: Node | undefined = variable.defs[0]?.node;
  if (declarator?.type !== "VariableDeclarator" || contains(block, declarator)) return false;
  if (declarator.parent.parent.type === "ExportNamedDeclaration") return false;
  const startsUnset = !declarator.init || isNullish(declarator.init);
  return (
    startsUnset && writesOf(variable).every((write) => write === declarator.id || contains(block, write))
  );
}

const readsOutside = (variable: Variable, statement: Node): Node[] =>
  readsOf(variable).filter((read) => !contains(statement, read));

/** One test for its presence, anywhere, shows that the author meant it to be optional. */
function isReliedOn(variable: Variable, statement: Node): boolean {
  const reads = readsOutside(variable, statement);
  return reads.some(isDereferenced) && reads.every((read) => isDereferenced(read) || isArgument(read));
}

function isDereferenced(read: Node): boolean {
  const outer = withWrappers(read);
  const { parent } = outer;
  if (parent?.type === "VariableDeclarator") return parent.id.type === "ObjectPattern";
  return parent?.type === "MemberExpression" && parent.object === outer && !parent.optional;
}

const isArgument = (read: Node): boolean =>
  /^(?:Call|New)Expression$/.test(withWrappers(read).parent?.type ?? "");
