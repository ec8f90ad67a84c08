// The migration's peer: what someone would write with jscodeshift in ten minutes. It only wraps handlers.
const REGISTERING = new Set(["tool", "registerTool", "setRequestHandler"]);

module.exports = function wrapHandlers({ source }, { j }) {
  const root = j(source);
  const calls = root.find(
    j.CallExpression,
    (call) => REGISTERING.has(call.callee.property?.name) && call.arguments.length > 1,
  );
  if (calls.size() === 0) return undefined;
  calls.forEach(({ node }) =>
    node.arguments.push(j.callExpression(j.identifier("harden"), [node.arguments.pop()])),
  );
  const declaration = j.importDeclaration(
    [j.importSpecifier(j.identifier("harden"))],
    j.literal("./mcp-harden.js"),
  );
  root.get().node.program.body.unshift(declaration);
  return root.toSource();
};
