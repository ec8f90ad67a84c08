import type { Edit } from "../check.ts";
import { indentOf, insertAt, lineEndAfter, styleOf, surround } from "../edits/layout.ts";
import { runtimeName } from "../edits/runtime-import.ts";
import { memoized } from "../maps.ts";
import type { SourceFile } from "../source-file.ts";
import { unwrap, withWrappers } from "../syntax/expressions.ts";
import { ownNodesOf } from "../syntax/functions.ts";
import { fileOf, nodesOf, textOf } from "../syntax/tree.ts";
import { isRuntimeCall } from "../values/expressions.ts";
import type { ServerSite } from "./servers.ts";

/** The source text of each variable or field that the file passes to `hardenServer`. */
const hardenedByName = memoized(
  (file: SourceFile) =>
    new Set(
      (file.text.includes("hardenServer") ? nodesOf(file, "CallExpression") : []).flatMap((call) => {
        const [server] = call.arguments;
        return server && /hardenServer/i.test(textOf(call.callee)) && isRuntimeCall(call, "hardenServer")
          ? [textOf(unwrap(server)).replace(/^this\./, "")]
          : [];
      }),
    ),
);

export function isServerHardened(site: ServerSite): boolean {
  if (site.type !== "NewExpression")
    return ownNodesOf(site.body).some((node) => isRuntimeCall(node, "hardenServer"));
  const { parent } = withWrappers(site);
  if (isRuntimeCall(parent, "hardenServer")) return true;
  const target =
    parent && ("id" in parent ? parent.id : "left" in parent ? parent.left : "key" in parent && parent.key);
  const name = target && (target.type === "Identifier" ? target.name : textOf(target).replace(/^this\./, ""));
  return !!name && hardenedByName(fileOf(site)).has(name);
}

export function wrapServer(site: ServerSite): Edit[] | undefined {
  const file = fileOf(site);
  const hardenServer = runtimeName(file, "hardenServer");
  if (site.type === "NewExpression") return surround(site, `${hardenServer}(`, ")");

  const [server] = site.params;
  if (server?.type !== "Identifier" || site.body.type !== "BlockStatement") return undefined;
  const [first] = site.body.body;
  if (!first) return undefined;
  const { newline, semicolon } = styleOf(file);
  const indent = indentOf(first);
  const lineEnd = lineEndAfter(file.text, site.body.start + 1);
  const call = `${hardenServer}(${server.name})`;
  if (indent === undefined || lineEnd === undefined) return [insertAt(site.body.start + 1, ` ${call};`)];
  return [insertAt(lineEnd, newline + indent + call + (/^[([`]/.test(textOf(first)) ? ";" : semicolon))];
}
