// The schemas and hints of a server's tools, learnt from its own answers to `tools/list`.
import type { ToolDefinition } from "../call/call.ts";
import { dig, textAt } from "../fields.ts";
import { now } from "../process/host.ts";
import { withTimeLimit } from "../process/time-limit.ts";
import { shared } from "../shared.ts";

export interface ToolCatalog {
  readonly serverName: string | undefined;
  tools: Map<string, ToolDefinition>;
  /** The request for the whole list, made at most once until the list changes. */
  asking?: Promise<void> | undefined;
}

/** A call waits no longer than this for a schema, and then runs without one. */
const LIST_TIME_LIMIT_MS = 1000;

/** Stateless HTTP builds a server for each request, and listing its tools would cost more than the call. */
export const lastCatalogs = shared("catalogs", () => new Map<string | undefined, ToolCatalog["tools"]>());

export function learnTools(catalog: ToolCatalog, result: unknown): void {
  const tools = dig(result, "tools");
  if (!Array.isArray(tools)) return;
  for (const tool of tools as (ToolDefinition | undefined)[]) if (tool) catalog.tools.set(tool.name, tool);
  if (lastCatalogs.size >= 100) lastCatalogs.clear();
  lastCatalogs.set(catalog.serverName, catalog.tools);
}

/** Asks the server for its tools, since a client need not. */
export function completeCatalog(
  catalog: ToolCatalog,
  listPage: (cursor: string | undefined) => Promise<unknown>,
): Promise<void> {
  const listAll = async (): Promise<void> => {
    const giveUpAt = now() + LIST_TIME_LIMIT_MS;
    // An empty string is a cursor too. One that comes again leads in a circle.
    const cursors = new Set<string | undefined>([undefined]);
    for (const cursor of cursors)
      if (now() < giveUpAt) cursors.add(textAt(await listPage(cursor), "nextCursor"));
  };
  return (catalog.asking ??= withTimeLimit(listAll(), LIST_TIME_LIMIT_MS, "tools/list").catch(() => {}));
}
