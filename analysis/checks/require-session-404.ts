import type { Check, Finding } from "../check.ts";
import { conditionsOf, idLookedUpBy, type Request } from "../http/session-requests.ts";
import { importsOf } from "../imports.ts";
import { runsInServer } from "../mcp/server-process.ts";
import { outwardFrom } from "../startup/order.ts";
import { readsOf, variableAt, variableOf } from "../syntax/bindings.ts";
import { calleeNameOf, keyOf } from "../syntax/expressions.ts";
import { enclosingFunctionOf, ownNodesOf } from "../syntax/functions.ts";
import { nodesOf, rangeOf, textOf, type Node } from "../syntax/tree.ts";
import { functionOf } from "../values/expressions.ts";

type MessageId = "lost" | "notFound";

const METHODS = ["POST", "GET", "DELETE"];
const MAX_HELPERS = 2;

export const requireSession404: Check<MessageId> = {
  name: "require-session-404",
  description: "Require an unknown HTTP session to be answered with 404",
  messages: {
    lost: "An unknown session gets 400 here, but a client starts a new one only after 404, so a restart strands it. Answer 404 when the request has an id: sessionId ? 404 : 400.",
    notFound: "Answer an unknown session with 404.",
  },
  mayApply: (file) =>
    /\b400\b/.test(file.text) && [file, ...importsOf(file)].some(({ text }) => /mcp-session-id/i.test(text)),
  run(file) {
    const findings = nodesOf(file, "Literal").flatMap(
      (node) => (node.value === 400 && checkStatus(node)) || [],
    );
    return findings.length > 0 && runsInServer(file) ? findings : [];
  },
};

function checkStatus(status: Node): Finding<MessageId> | undefined {
  const use = useOf(status);
  const fn = enclosingFunctionOf(status);
  if (!use || !fn || [...outwardFrom(status)].some(({ type }) => type === "CatchClause")) return undefined;
  const id = ownNodesOf(fn).flatMap((node) => (node.start < status.start && idLookedUpBy(node)) || [])[0];
  if (!id || !METHODS.some((method) => answersUnknownSession(status, method))) return undefined;

  const finding = { range: rangeOf(status), messageId: "lost" } as const;
  const mayGet = (session: Request["session"]): boolean =>
    METHODS.some((method) => conditionsOf(status, { session, method }).every(({ holds }) => holds !== false));
  const isInScope =
    id.type === "Identifier"
      ? variableAt(status, id.name) === variableOf(id)
      : id.type === "MemberExpression";
  if (mayGet("none") && !isInScope) return finding;
  const fix = {
    edits: [{ range: finding.range, text: mayGet("none") ? `${textOf(id)} ? 404 : 400` : "404" }],
    imports: [],
  };
  return use === "status" && !mayGet("known")
    ? { ...finding, fix }
    : { ...finding, suggestion: { ...fix, messageId: "notFound" } };
}

/** Whether a number is surely a response's status, or is passed to a function that may make it one. */
function useOf(number: Node, depth = 0): "status" | "argument" | undefined {
  const { parent } = number;
  if (parent.type === "Property")
    return /^status(?:Code)?$/.test(keyOf(parent) ?? "") && isResponseOptions(parent.parent)
      ? "status"
      : undefined;
  if (parent.type === "AssignmentExpression")
    return /^status(?:Code)?$/.test(keyOf(parent.left) ?? "") ? "status" : undefined;
  if (parent.type !== "CallExpression" && parent.type !== "NewExpression") return undefined;
  const helper = depth < MAX_HELPERS ? functionOf(parent.callee) : undefined;
  if (!helper)
    return /^(?:status|sendStatus|writeHead|code|json|text)$/.test(calleeNameOf(parent) ?? "")
      ? "status"
      : "argument";
  const parameter = helper.params[(parent.arguments as Node[]).indexOf(number)];
  const variable = parameter && variableOf(parameter);
  const reads = variable && !isNarrowlyTyped(parameter) ? readsOf(variable) : [];
  return reads.length > 0 && reads.every((read) => useOf(read, depth + 1) === "status")
    ? "status"
    : "argument";
}

/** A type such as `400 | 500` may not allow 404. */
const isNarrowlyTyped = (parameter: Node): boolean => /:(?!\s*number$)/.test(textOf(parameter));

/** The second argument of `new Response(…)` or `Response.json(…)`. */
const isResponseOptions = (object: Node): boolean =>
  "arguments" in object.parent && object.parent.arguments[1] === object;

/** Whether a request gets this status because its session is unknown, and not because a later test fails. */
function answersUnknownSession(status: Node, method: string): boolean {
  const unknown = conditionsOf(status, { session: "unknown", method });
  const parting = conditionsOf(status, { session: "known", method }).findIndex(
    ({ holds }) => holds === false,
  );
  return (
    parting >= 0 &&
    unknown.every(({ holds, encloses }, index) =>
      index === parting || (index > parting && encloses) ? holds === true : holds !== false,
    )
  );
}
