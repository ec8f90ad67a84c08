// Why wrapping a client might change what the server does.
import { type Effect, sqlEffects } from "../../runtime/reconnect/effects.ts";
import { assignedValuesOf, variableOf } from "../syntax/bindings.ts";
import { isPlainReference, propertyOf, unwrap } from "../syntax/expressions.ts";
import { enclosingFunctionOf, isFunction, ownNodesOf } from "../syntax/functions.ts";
import { positionOf } from "../syntax/positions.ts";
import { fileOf, nodesOf, type Node } from "../syntax/tree.ts";
import { valuesOf } from "../values/expressions.ts";
import { changeToOptionsOf } from "./factory.ts";
import { greetingOf, keptLoanOf, opensBare } from "./opening.ts";
import { deadEndOf, hasOwnReconnect, reconnectsInCatch } from "./recovery.ts";
import { earlyAssignmentOf } from "./singletons.ts";
import { callsNamed, listenersOf, type Usage } from "./usage.ts";

export interface Obstacle {
  /** What a person has to do. */
  readonly advice: string;
  /** Plain wrapping is probably right all the same. */
  readonly isWorthSuggesting?: boolean;
}

export function obstacleTo(usage: Usage, factory: string): Obstacle | undefined {
  const { shape } = usage;
  // Its own code makes each new client and sets it up, so the wrapper only has to keep the process alive.
  const isRenewed = shape.heals === "never" && !shape.speaksSql && hasOwnReconnect(usage);
  const state = isRenewed ? undefined : sessionStateOf(usage);
  if (state) {
    return {
      advice: `A new connection would lack the session state from ${placeOf(state, usage)}. Repeat that in \`restore\`: reconnecting(${factory}, { restore: async (client) => { … } })`,
    };
  }
  if (isRenewed && shape.hasOwnProtocol)
    return { advice: 'It is already reopened, and only lacks a listener: .on("error", console.error)' };
  const loan = keptLoanOf(usage);
  if (loan) {
    return {
      advice: `What ${placeOf(loan, usage)} keeps would die with the old connection. Forget that and the client when it emits "${shape.opened ? "close" : "disconnected"}", so that the next call makes both again`,
    };
  }
  if (!isRenewed && earlyAssignmentOf(usage)?.skipsWork) {
    const wrap = shape.heals === "once connected" ? "" : `, and wrap it: reconnecting(${factory})`;
    return {
      advice: `Keep it in a local variable, and store it only after it has connected and been set up${wrap}`,
    };
  }
  const unrepeatable = unrepeatableOptionOf(usage);
  if (unrepeatable) {
    return {
      advice: `A second client may not be able to use the option at ${placeOf(unrepeatable, usage)}. Work it out afresh for each: await reconnecting(async () => { …; return ${factory.replace("() => ", "")}; })`,
    };
  }
  const change = changeToOptionsOf(usage);
  if (change) {
    return {
      advice: `A reconnect would use its options as ${placeOf(change, usage)} changes them. Give it a copy of its own, and wrap it: reconnecting(${factory})`,
    };
  }
  const doubt = doubtAbout(usage);
  return doubt
    ? { advice: `${doubt}, then wrap it: reconnecting(${factory})`, isWorthSuggesting: true }
    : undefined;
}

function doubtAbout(usage: Usage): string | undefined {
  const { shape, unreadCall } = usage;
  if (unreadCall)
    return `The call at ${placeOf(unreadCall, usage)} leads into a file that does not parse. Check that it sets no session state`;
  const greeting = greetingOf(usage);
  if (greeting)
    return `Check that the request at ${placeOf(greeting, usage)} may run again on each new connection`;
  if (shape.hasOwnProtocol && !opensBare(usage))
    return 'Send any login or subscription from an on("open") listener, so that each new socket repeats it, and send without testing readyState';
  if (shape.heals !== "pool" && reconnectsInCatch(usage))
    return "Check that your own retry cannot repeat a write";
  if (mayHoldState(usage) && hasOwnReconnect(usage, [usage.site]))
    return "Your own code replaces a lost client, and would carry on without its transaction or settings. Remove that";
  const deadEnd = deadEndOf(usage);
  // A look at a lost WebSocket's `readyState` starts a reconnect too.
  if (deadEnd && !shape.hasOwnProtocol)
    return `Only a request starts a reconnect, and ${placeOf(deadEnd, usage)} keeps requests from a lost client. Remove that`;
  if (callsNamed(usage, /^[ps]?subscribe$/i).length > 0)
    return "A subscriber misses what is published while it is away. Give it a `restore` that makes up for that";
  const isPromised = callsNamed(usage, /^promise$/).length > 0;
  const stream =
    shape.streams &&
    !isPromised &&
    callsNamed(usage, shape.streams).find((call) => !call.arguments.some(mayBeFunction));
  if (stream)
    return `Give the query at ${placeOf(stream, usage)} a callback, since a stream cannot wait for a reconnect`;
  return undefined;
}

/** Whether a database client may be sent more than fixed, plain statements. */
function mayHoldState(usage: Usage): boolean {
  const { shape, escapes } = usage;
  if (shape.heals === "strategy") return callsNamed(usage, /^(?:sendCommand|select|watch)$/i).length > 0;
  if (!shape.speaksSql) return false;
  if (escapes || callsNamed(usage, /^beginTransaction$/).length > 0) return true;
  return callsNamed(usage, /^(?:query|execute)$/).some(({ arguments: [query] }) => {
    const effects = (query ? statementsIn(query) : []).map((node) => effectsOf(node, usage));
    const isPlain = (each: Effect[]): boolean =>
      each.length > 0 && each.every((effect) => /^(?:read|write|insert)$/.test(effect));
    return effects.length === 0 || !effects.every(isPlain);
  });
}

function effectsOf(statement: Node, { shape }: Usage): Effect[] {
  return sqlEffects(fixedTextOf(statement), shape.label === "pg.Client" ? "postgres" : "mysql");
}

function mayBeFunction(argument: Node, index: number): boolean {
  return (
    index > 0 &&
    valuesOf(argument).some(
      (value) => value.kind === "node" && (isFunction(value.node) || isPlainReference(value.node)),
    )
  );
}

export function placeOf(node: Node, { site }: Pick<Usage, "site">): string {
  const file = fileOf(node);
  const where = file === fileOf(site) ? "" : ` of ${file.path.split(/[\\/]/).at(-1)}`;
  return `line ${positionOf(file, node.start).line}${where}`;
}

/** The first thing that leaves something behind in one connection. */
function sessionStateOf(usage: Usage): Node | undefined {
  const { shape, site, members } = usage;
  const member = members.find(({ name }) => shape.stateful?.test(name))?.node;
  const subscription = listenersOf(usage, /^(?:notification|exists|expunge|flags)$/)[0];
  if (member || !shape.speaksSql) return member ?? subscription;
  const sent = callsNamed(usage, /^(?:query|execute)$/).flatMap(({ arguments: [query] }) =>
    query ? statementsIn(query) : [],
  );
  // SQL often reaches the client through a list or a helper. Prose starts with "Set" or "Use" too, but not in capitals.
  const file = fileOf(site);
  const elsewhere = [...nodesOf(file, "Literal"), ...nodesOf(file, "TemplateLiteral")].filter(
    (node) => /^\s*(?:SET|USE|LISTEN)\s/.test(fixedTextOf(node)) && node.parent.type !== "BinaryExpression",
  );
  return [...sent, ...elsewhere].find((node) => setsUpSession(node, usage)) ?? subscription;
}

/** A call of the author's own SQL function counts only at start-up. In a tool, the runtime reports its loss. */
function setsUpSession(statement: Node, usage: Usage): boolean {
  // A statement that begins with `${…}` could be anything, and is left to the runtime too.
  if (/(?:^|;)\s*x\b/.test(fixedTextOf(statement))) return false;
  const effects = effectsOf(statement, usage);
  const isStartUp = enclosingFunctionOf(statement) === enclosingFunctionOf(usage.site);
  return effects.includes("setting") || (isStartUp && effects.includes("function"));
}

function statementsIn(query: Node): Node[] {
  return valuesOf(query).flatMap((value) => {
    if (value.kind !== "node") return [];
    const { node } = value;
    if (node.type === "BinaryExpression") return statementsIn(node.left);
    if (node.type === "CallExpression") return node.arguments.slice(0, 1);
    const text =
      node.type === "ObjectExpression" ? (propertyOf(node, "text") ?? propertyOf(node, "sql")) : undefined;
    return text ? statementsIn(text.value) : [node];
  });
}

function fixedTextOf(node: Node): string {
  if (node.type === "TemplateLiteral") return node.quasis.map(({ value }) => value.cooked).join("x");
  return node.type === "Literal" && typeof node.value === "string" ? node.value : "";
}

/** A socket that is handed in, or a password that was fetched and may be a token that expires. */
function unrepeatableOptionOf(usage: Usage): Node | undefined {
  const { site, shape } = usage;
  const calls = [site, ...callsNamed(usage, /^connect$/)];
  const options = calls.flatMap((call) =>
    "arguments" in call ? call.arguments.flatMap((each) => valuesOf(each)) : [],
  );
  for (const value of options) {
    if (value.kind !== "node" || value.node.type !== "ObjectExpression") continue;
    const object = value.node;
    const given = shape.singleUse
      ?.map((name) => propertyOf(object, name))
      .find((found) => found && !isFunction(found.value));
    const password = shape.heals === "never" ? propertyOf(object, "password") : undefined;
    const found = given ?? (password && isAwaited(password.value) ? password : undefined);
    if (found) return found;
  }
  return undefined;
}

function isAwaited(expression: Node): boolean {
  const node = unwrap(expression);
  const variable = variableOf(node);
  const sources = variable ? assignedValuesOf(variable) : [node];
  return sources.some(
    (source) => !isFunction(source) && ownNodesOf(source).some(({ type }) => type === "AwaitExpression"),
  );
}
