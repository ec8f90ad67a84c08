// Every shape of edit that a fix may make, and how to take it back.

const RUNTIME = /(?:^|\/)mcp-harden(?:\.\w+|\/runtime)?$/;

/**
 * `undo(node, original)` lists what a node may have been, `isInserted(node)` says whether an item of a list
 * may be new, and `inlined(statements)` puts a copied value back where it is used.
 */
export function knownEdits(program, same, old) {
  const exportOf = new Map(program.body.flatMap(runtimeBindings));
  const isRuntime = (node, name) => node?.type === "Identifier" && exportOf.get(node.name) === name;
  const calls = (node, name) => node?.type === "CallExpression" && isRuntime(node.callee, name);
  const handlerIn = (call) => call.arguments.findLast((node) => !isRethrow(node));

  const isOld = ({ id }) => old.body.some((each) => (each.declaration ?? each).id?.name === id.name);
  const factory = program.body.find((each) => isFactory(each) && !isOld(each));

  function undo(node, original) {
    if (calls(node, "harden")) return [handlerIn(node)];
    if (calls(node, "hardenServer")) return [node.arguments[0]];
    if (calls(node, "reconnecting")) return [node.arguments[0].body];
    if (calls(node, "failure")) return withOrWithoutAwait(node.arguments[1]);
    // In place of a handler that only logged, or of an exit that claimed success.
    if (isRuntime(node, "fatal")) return onlyLogs(original) ? [original] : [];
    if (calls(node, "fatal") || exitCodeOf(node) === 1) return exitCodeOf(original) === 0 ? [original] : [];
    if (dotted(node) === "console.error")
      return /^console\.(?:log|info|debug)$/.test(dotted(original)) ? [original] : [];
    if (isStderrFor(node, original)) return [original];
    if (dotted(node) === "process.stderr") return dotted(original) === "process.stdout" ? [original] : [];
    return UNDO[node.type]?.(node, original) ?? [];
  }

  const UNDO = {
    LogicalExpression: ({ left, right, operator }) =>
      isEntryTest(operator === "&&" && right.operator === "!" ? right.argument : operator === "||" && right)
        ? [left]
        : [],
    ConditionalExpression: ({ consequent, alternate }) =>
      consequent.value === 404 && alternate.value === 400 ? [alternate] : [],
    NumericLiteral: ({ value }, original) => (value === 404 && original.value === 400 ? [original] : []),
    CallExpression(node, original) {
      // A `.catch(…)` that only logged is taken away.
      if (original?.callee?.property?.name === "catch" && same(original.callee.object, node))
        return [original];
      if (isErrorListener(node) || forgetsRejection(node)) return [node.callee.object];
      return factory && node.callee.name === factory.id.name ? [factory.body.body.at(-1).argument] : [];
    },
    NewExpression({ arguments: [executor], ...node }) {
      if (node.callee.name !== "Promise" || !/^reject\d*$/.test(executor?.params?.[1]?.name)) return [];
      return [{ ...node, arguments: [{ ...executor, params: executor.params.slice(0, 1) }] }];
    },
    ObjectExpression({ properties: [spread, added, ...others] }) {
      if (spread?.type !== "SpreadElement" || !added || others.length > 0) return [];
      const copiesHandler =
        calls(added.value, "harden") && same(handlerIn(added.value).object, spread.argument);
      return copiesHandler || isTrue(added, "isError") ? withOrWithoutAwait(spread.argument) : [];
    },
    ObjectProperty(node) {
      if (!calls(node.value, "harden")) return [];
      const { params, body, async, returnType, typeParameters } = handlerIn(node.value);
      const method = { type: "ObjectMethod", method: true, kind: "method", key: node.key };
      return [
        { ...node, shorthand: true },
        { ...method, params, body, async, returnType, typeParameters },
      ];
    },
    ReturnStatement: (node) => (calls(node.argument, "fatal") ? [{ ...node, argument: null }] : []),
    // A resource's or a prompt's failure is thrown with the text that it was returned with.
    ThrowStatement({ argument }, original) {
      const [text] = (calls(argument, "failure") ? argument.arguments[1] : argument).arguments ?? [];
      const kept = /^(?:JSON\.stringify|String)$/.test(dotted(text?.callee)) ? text.arguments[0] : text;
      return kept && original?.type === "ReturnStatement" && holds(original, kept) ? [original] : [];
    },
    // A rethrow after a failed write, or in place of `fatal`, which would skip a `finally` block.
    TryStatement(node) {
      const { param, body } = node.handler ?? {};
      const last = body?.body.at(-1);
      if (last?.type !== "ThrowStatement" || last.argument.name !== param?.name) return [];
      const handler = { ...node.handler, body: { ...body, body: body.body.slice(0, -1) } };
      return [param, null].map((each) => ({ ...node, handler: { ...handler, param: each } }));
    },
    CatchClause: (node) => (isFatalFor(node.param, node.body) ? [{ ...node, param: null }] : []),
    FunctionExpression: (node) => (isFatalFor(node.params[0], node.body) ? [{ ...node, params: [] }] : []),
    ArrowFunctionExpression(node, original) {
      if (!isFatalFor(node.params[0], node.body)) return [];
      const first = node.body.body?.length === 2 ? node.body.body[0].expression : undefined;
      const unbound = { ...node, params: [] };
      if (!first) return [unbound];
      const asExpression = (each) => ({ ...each, body: first, expression: original.expression });
      const named = withOrWithoutAwait(first).flatMap((call) => call.callee ?? []);
      return [unbound, asExpression(node), asExpression(unbound), ...named];
    },
    ExportDefaultDeclaration: (node) =>
      calls(node.declaration, "harden")
        ? [{ ...node, declaration: { ...handlerIn(node.declaration), type: "FunctionDeclaration" } }]
        : [],
  };

  const holds = (node, part) => same(node, part) || childrenOf(node).some((child) => holds(child, part));

  /** Whether some code hands this error to `fatal`. */
  const isFatalFor = (error, node) =>
    !!error &&
    (calls(node, "fatal")
      ? node.arguments[0].name === error.name
      : childrenOf(node).some((child) => isFatalFor(error, child)));

  function isInserted(node) {
    if (node.type === "FunctionDeclaration") return /^isEntryPoint\d*$/.test(node.id.name);
    if (importsRealpath(node) || isErrorListener(node.expression)) return true;
    if (node.type === "StaticBlock")
      return node.body.every(({ expression }) => calls(expression?.right, "harden"));
    if (node.type === "ExpressionStatement") {
      if (node.expression.operator === "&&=")
        return same(node.expression.left, handlerIn(node.expression.right));
      return calls(node.expression, "hardenServer") || calls(node.expression, "fatal");
    }
    const isRuntimeName = exportOf.has((node.local ?? node.value)?.name);
    const isFlag =
      isTrue(node, "isError") || isTrue(node, "quiet") || isOnly(node, "quiet") || isForkOption(node);
    return isRuntimeName || runtimeBindings(node).length > 0 || isFlag;
  }

  /** `const currentUrl = this.url` above a `reconnecting` call. */
  function inlined(statements) {
    return statements.flatMap((statement, index) => {
      if (factory && statement === factory) return statement.body.body.slice(0, -1);
      const isCopy = (each) =>
        /^current[A-Z]/.test(each?.declarations?.[0].id.name) &&
        wired(statements[statements.indexOf(each) + 1]);
      if (isCopy(statement)) return [];
      return isCopy(statements[index - 1])
        ? [substitute(statement, statements[index - 1].declarations[0])]
        : [statement];
    });
  }
  const wired = (node) => !!node && (calls(node, "reconnecting") || childrenOf(node).some(wired));

  return { undo, isInserted, inlined };
}

const isFactory = ({ type, id }) => type === "FunctionDeclaration" && /^createMcpServer\d*$/.test(id.name);
const isEntryTest = (node) => /^isEntryPoint\d*$/.test(node.callee?.name);
const isErrorListener = (node) =>
  node?.callee?.property?.name === "on" &&
  node.arguments[0]?.value === "error" &&
  node.arguments[1]?.type === "Identifier";

function importsRealpath(node) {
  const names = node.specifiers ?? node.declarations?.[0].id.properties ?? [node];
  return names.length === 1 && (names[0].imported ?? names[0].key)?.name === "realpathSync";
}

/** A `.catch` that empties the holder of a cached promise, and throws again. */
function forgetsRejection({ callee, arguments: [handler] }) {
  const [{ expression: reset } = {}, last, ...others] = Array.from(handler?.body?.body ?? []);
  const rethrows = last?.type === "ThrowStatement" && last.argument.name === handler.params[0]?.name;
  const isReset = reset?.operator === "=" || reset?.callee?.property?.name === "delete";
  return callee.property?.name === "catch" && rethrows && isReset && others.length === 0;
}

function runtimeBindings(statement) {
  if (statement.type === "ImportDeclaration" && RUNTIME.test(statement.source.value)) {
    return statement.specifiers.map(({ local, imported }) => [local.name, imported?.name]);
  }
  const [{ id, init } = {}] = statement.declarations ?? [];
  const requiresRuntime = init?.callee?.name === "require" && RUNTIME.test(init.arguments[0]?.value);
  return requiresRuntime ? id.properties.map(({ key, value }) => [value.name, key.name]) : [];
}

const dotted = (node) => (node?.object ? `${dotted(node.object)}.${node.property.name}` : node?.name);
const exitCodeOf = (node) =>
  dotted(node.callee) === "process.exit" ? (node.arguments[0] ?? { value: 0 }).value : undefined;

function onlyLogs(handler) {
  const { body } = handler;
  if (!body) return /^console\./.test(dotted(handler.callee ?? handler));
  return (
    body.body?.length === 0 ||
    body.type === "NullLiteral" ||
    body.name === "undefined" ||
    body.operator === "void"
  );
}

/** A child process's stdout, pointed at stderr. */
const listed = (node) => node?.elements?.map((element) => element?.value).join();
function isStderrFor(node, original) {
  const { value } = original?.expression ?? original ?? {};
  if (/^inherit,2,inherit(?:,ipc)?$/.test(listed(node))) return value === "inherit";
  if (node.value !== 2 && dotted(node) !== "process.stderr") return false;
  return value === "inherit" || value === 1 || (node.value === 2 && dotted(original) === "process.stdout");
}
const isForkOption = (node) =>
  node.properties?.length === 1
    ? isForkOption(node.properties[0])
    : node.key?.name === "stdio" && listed(node.value) === "inherit,2,inherit,ipc";

const isTrue = (property, name) => property.key?.name === name && property.value?.value === true;
const isOnly = (node, name) => node.properties?.length === 1 && isTrue(node.properties[0], name);
const isRethrow = (node) =>
  isOnly(node, "rethrow") ||
  (node.properties?.length === 1 &&
    node.properties[0].key.name === "rethrow" &&
    node.properties[0].value.value === "thrown");
const withOrWithoutAwait = (node) => (node.type === "AwaitExpression" ? [node, node.argument] : [node]);

const childEntries = (node) =>
  Object.entries(node).filter(([key]) => !/^(?:loc|original|comments|\w+Comments)$/.test(key));
const childrenOf = (node) =>
  childEntries(node)
    .flatMap(([, value]) => value)
    .filter((value) => value?.type);

function substitute(node, declarator) {
  if (Array.isArray(node)) return node.map((each) => substitute(each, declarator));
  if (!node?.type) return node;
  if (node.type === "Identifier" && node.name === declarator.id.name) return declarator.init;
  const copy = {
    ...node,
    ...Object.fromEntries(childEntries(node).map(([key, value]) => [key, substitute(value, declarator)])),
  };
  const wasShorthand = node.value?.name === declarator.id.name && copy.value.name === node.key?.name;
  return wasShorthand ? { ...copy, shorthand: true } : copy;
}
