import type * as Ast from "yuku";
import { codePattern } from "../code-pattern.ts";
import { SDK } from "../mcp/libraries.ts";
import { externalsBehind } from "../mcp/servers.ts";
import { calleeNameOf, lastNameOf, propertyOf, stringOf, unwrap } from "../syntax/expressions.ts";
import { fileOf, textOf, type Node } from "../syntax/tree.ts";
import { isKnown, valuesOf } from "../values/expressions.ts";
import { onlyNodeOf } from "../values/value.ts";
import { mayServeHttp } from "./quick-look.ts";

const HTTP_OPTION = codePattern(/\btype : ["'`](?:sse|http-stream)/);

/**
 * How a call makes a server available. `stdio` and `listen` happen once in a process. `connect` is to any
 * other transport, which an HTTP server may do for each request.
 */
export type StartKind = "stdio" | "listen" | "connect";

function isFrom(node: Node | undefined, module: RegExp, path: RegExp): boolean {
  const externals = node ? valuesOf(node).flatMap(externalsBehind) : [];
  return externals.some((value) => module.test(value.module) && path.test(value.path));
}

export function startKindOf(call: Ast.CallExpression): StartKind | undefined {
  const callee = unwrap(call.callee);
  const receiver = callee.type === "MemberExpression" ? callee.object : undefined;
  switch (calleeNameOf(call)) {
    case "connect":
      return receiver && kindOfConnect(receiver, call.arguments[0]);
    case "serveStdio":
      return isFrom(callee, SDK, /^serveStdio$/) ? "stdio" : undefined;
    case "startStdio":
      return isFrom(receiver, /^@mastra\/mcp$/, /^MCPServer\.new$/) ? "stdio" : undefined;
    case "start":
      return kindOfFrameworkStart(callee, call.arguments[0]);
    case "listen":
      if (isFrom(receiver, /^@tmcp\/transport-stdio$/, /^StdioTransport\.new$/)) return "stdio";
      return receiver && mayServeHttp(fileOf(call)) && !isOwnFunction(callee) ? "listen" : undefined;
    case "serve":
      return mayServeHttp(fileOf(call)) && !isOwnFunction(callee) ? "listen" : undefined;
    default:
      return undefined;
  }
}

const isOwnFunction = (callee: Node): boolean =>
  valuesOf(callee).some((value) => value.kind === "node" && isKnown(value));

function kindOfConnect(receiver: Node, transport: Node | undefined): StartKind | undefined {
  if (!transport) return undefined;
  if (isFrom(transport, SDK, /^StdioServerTransport\.new$/)) return "stdio";
  // The one is made for a request, and the other serves a client inside the same process.
  if (isFrom(transport, SDK, /^(?:SSEServerTransport|InMemoryTransport)\b/)) return undefined;
  if (isFrom(receiver, SDK, /^(?:McpServer\.new(?:\.server)?|Server\.new)$/)) return "connect";
  const inner = unwrap(receiver);
  const name = lastNameOf(inner) ?? "";
  const looksLikeOne = /server$/i.test(name) && /transport/i.test(textOf(transport));
  return looksLikeOne && !valuesOf(receiver).some(isKnown) ? "connect" : undefined;
}

/** Both frameworks speak stdio unless they are told otherwise. */
function kindOfFrameworkStart(callee: Node, options: Node | undefined): StartKind | undefined {
  if (isFrom(callee, /^mcp-framework$/, /^MCPServer\.new\.start$/)) {
    return HTTP_OPTION.test(fileOf(callee).text) ? "listen" : "stdio";
  }
  if (!isFrom(callee, /^fastmcp$/, /^FastMCP\.new\.start$/)) return undefined;
  const candidates = options ? valuesOf(options).map((value) => onlyNodeOf([value])) : [];
  const isHttp = (object: Node | undefined): boolean =>
    object?.type === "ObjectExpression" &&
    (stringOf(propertyOf(object, "transportType")?.value) ?? "stdio") !== "stdio";
  return candidates.length > 0 && candidates.every(isHttp) ? "listen" : "stdio";
}
