import type { Check, Finding } from "../check.ts";
import { wrapInFactory } from "../clients/factory.ts";
import { isLongLived } from "../clients/lifetime.ts";
import { obstacleTo } from "../clients/obstacles.ts";
import { fateOf } from "../clients/recovery.ts";
import { CLIENT_SHAPES, type ClientShape } from "../clients/shapes.ts";
import { clientSitesOf } from "../clients/sites.ts";
import { usageOf, type Usage } from "../clients/usage.ts";
import { dependsOn, LIBRARIES, specifiersIn } from "../mcp/libraries.ts";
import type { SourceText } from "../source-file.ts";
import { textOf } from "../syntax/tree.ts";

export const requireReconnect: Check = {
  name: "require-reconnect",
  description: "Require long-lived clients to survive a dropped connection.",
  messages: {
    crashes: "This {{client}} crashes the server when a connection drops. {{advice}}",
    staysDead: "This {{client}} stays dead after a dropped connection, so every later call fails. {{advice}}",
    staysSet: "This {{client}} stays dead if its first connect fails, so every later call fails. {{advice}}",
    wrap: "Wrap it in reconnecting().",
  },
  mayApply: (file) => shapesIn(file).length > 0 && isMcpCode(file),
  run: (file) =>
    clientSitesOf(file, shapesIn(file))
      .map(({ site, shape }) => usageOf(site, shape))
      .filter(isLongLived)
      .flatMap((usage) => findingFor(usage) ?? []),
};

function findingFor(usage: Usage): Finding | undefined {
  const { site, shape } = usage;
  const messageId = fateOf(usage);
  if (!messageId) return undefined;
  const factory = `() => ${textOf(site).replace(/\([^]{25,}\)$|\(.*\n[^]*\)$/, "(…)")}`;
  const obstacle = obstacleTo(usage, factory);
  const fix = wrapInFactory(site, shape);
  const advice =
    obstacle?.advice ??
    `${fix ? "Wrap it" : "Put its options in a constant, and wrap it"}: reconnecting(${factory})`;
  const finding = { range: site.range, messageId, data: { client: shape.label, advice } };
  if (!fix) return finding;
  if (!obstacle) return { ...finding, fix };
  return obstacle.isWorthSuggesting ? { ...finding, suggestion: { ...fix, messageId: "wrap" } } : finding;
}

function shapesIn(file: SourceText): ClientShape[] {
  const specifiers = specifiersIn(file);
  return CLIENT_SHAPES.filter(
    (shape) => specifiers.some((name) => shape.module.test(name)) && !isTooOld(file, shape),
  );
}

function isTooOld({ host, path }: SourceText, { since }: ClientShape): boolean {
  return !!since && Number(/\d+/.exec(host.dependenciesOf(path)[since[0]] ?? "")?.[0]) < since[1];
}

/** A web app in the same repository is none of this rule's business. */
function isMcpCode(file: SourceText): boolean {
  return LIBRARIES.some((library) => dependsOn(file, library));
}
