import type { Check, Finding, Fix } from "../check.ts";
import { wrapInFactory } from "../clients/factory.ts";
import { importedClientsOf, type ImportedClient } from "../clients/imported.ts";
import { isLongLived } from "../clients/lifetime.ts";
import { obstacleTo, placeOf } from "../clients/obstacles.ts";
import { isManagedByHand } from "../clients/opening.ts";
import { fateOf, type Fate } from "../clients/recovery.ts";
import { CLIENT_SHAPES, type ClientShape } from "../clients/shapes.ts";
import { clientsOf, isInFactory } from "../clients/sites.ts";
import type { Usage } from "../clients/usage.ts";
import { specifiersIn } from "../imports.ts";
import { dependsOnMcp } from "../mcp/libraries.ts";
import { mayMakeServer } from "../mcp/servers.ts";
import type { SourceText } from "../source-file.ts";
import { rangeOf, textOf } from "../syntax/tree.ts";

type MessageId = Fate | "wrap";

const BY_HAND =
  'reconnecting() does not know this kind of client. Listen for its "error" and "close" events, and forget it there, so that the next call makes a new one.';

export const requireReconnect: Check<MessageId> = {
  name: "require-reconnect",
  description: "Require long-lived clients to survive a dropped connection.",
  messages: {
    crashes: "This {{client}} crashes the server when a connection drops. {{advice}}",
    staysDead: "This {{client}} stays dead after a dropped connection, so every later call fails. {{advice}}",
    staysSet: "This {{client}} stays dead if its first connect fails, so every later call fails. {{advice}}",
    hidesOutage:
      "A failed query of this {{client}} is swallowed, so an outage looks like a success. Once it is wrapped, the reply says that the queries failed. {{advice}}",
    wrap: "Wrap it in reconnecting().",
  },
  // A web app in the same repository is none of this rule's business.
  mayApply: (file) =>
    (shapesIn(file).length > 0 || shapesNear(file).length > 0) && dependsOnMcp(file) && !isTooling(file),
  run(file) {
    const clients = clientsOf(file, shapesIn(file));
    const nearby = shapesNear(file);
    return [
      ...clients
        .filter((usage) => !isInFactory(usage.site) && isLongLived(usage))
        .map((usage) => findingFor(usage)),
      ...(nearby.length > 0 ? importedClientsOf(file, nearby) : []).map(importedFindingFor),
    ].filter((finding) => finding !== undefined);
  },
};

function importedFindingFor({
  arrival,
  usage,
  isRepeatable,
}: ImportedClient): Finding<MessageId> | undefined {
  if (!isLongLived(usage)) return undefined;
  const fix = isRepeatable ? wrapInFactory(arrival, usage.shape) : undefined;
  const here = fix && findingFor(usage, arrival, fix);
  if (here?.fix) return here;
  const there = findingFor(usage);
  if (!there) return undefined;
  const advice = `It is made at ${placeOf(usage.site, { site: arrival })}. ${there.data?.["advice"]}`;
  return { range: rangeOf(arrival), messageId: there.messageId, data: { ...there.data, advice } };
}

/** `site` is the expression to wrap. */
function findingFor(
  usage: Usage,
  site = usage.site,
  fix: Fix | undefined = wrapInFactory(site, usage.shape),
): Finding<MessageId> | undefined {
  const { shape } = usage;
  const messageId = fateOf(usage);
  if (!messageId || isManagedByHand(usage)) return undefined;
  if (shape.unwired)
    return { range: rangeOf(site), messageId, data: { client: shape.label, advice: BY_HAND } };
  const factory = `() => ${textOf(site).replace(/\([^]{25,}\)$|\(.*\n[^]*\)$/, "(…)")}`;
  const obstacle = obstacleTo(usage, factory);
  const advice =
    obstacle?.advice ??
    `${fix ? "Wrap it" : "Put its options in a constant, and wrap it"}: reconnecting(${factory})`;
  const finding = { range: rangeOf(site), messageId, data: { client: shape.label, advice } };
  if (!fix) return finding;
  if (!obstacle) return { ...finding, fix };
  return obstacle.isWorthSuggesting ? { ...finding, suggestion: { ...fix, messageId: "wrap" } } : finding;
}

/** A file with no server, in a private package that has nothing to install or start, such as a test suite. */
function isTooling(file: SourceText): boolean {
  const { text = "" } = file.host.packageFileOf(file.path, ["package.json"]);
  const runs = /"(?:(?:d|peerD|optionalD)ependencies|bin|main|exports|start|build)"\s*:/.test(text);
  return /"private"\s*:\s*true/.test(text) && !runs && !mayMakeServer(file);
}

const shapesIn = (file: SourceText): ClientShape[] => shapesOf(file, specifiersIn(file));

/** The drivers whose clients a server's file may get from other files of its package. */
function shapesNear(file: SourceText): ClientShape[] {
  const names = Object.keys(file.host.dependenciesOf(file.path));
  const shapes = shapesOf(file, names.includes("mysql2") ? [...names, "mysql2/promise"] : names);
  return shapes.length > 0 && mayMakeServer(file) ? shapes : [];
}

function shapesOf(file: SourceText, specifiers: readonly string[]): ClientShape[] {
  return CLIENT_SHAPES.filter(
    (shape) => specifiers.some((name) => shape.module.test(name)) && !isTooOld(file, shape),
  );
}

function isTooOld({ host, path }: SourceText, { since }: ClientShape): boolean {
  return !!since && Number(/\d+/.exec(host.dependenciesOf(path)[since[0]] ?? "")?.[0]) < since[1];
}
