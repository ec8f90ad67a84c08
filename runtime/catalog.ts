// The schemas and hints of a server's tools, learnt from its own answers to `tools/list`.
import type { ToolDefinition } from "./call.ts";
import { dig, textAt } from "./fields.ts";
import { shared } from "./shared.ts";
import { withTimeLimit } from "./time-limit.ts";

type ToolsByName = Map<string, ToolDefinition>;

export interface ToolCatalog {
  readonly serverName: string | undefined;
  tools: ToolsByName;
  /** The request for the whole list, made at most once until the list changes. */
  asking: Promise<void> | undefined;
}

/** A call waits no longer than this for a schema, and then runs without one. */
const LIST_TIME_LIMIT_MS = 1000;
const MAX_LIST_PAGES = 20;
const MAX_REMEMBERED_SERVERS = 100;

// Stateless HTTP builds a server for each request, and listing its tools would cost more than the call.
const lastCatalogs = shared("catalogs", () => new Map<string | undefined, ToolsByName>());

export function newCatalog(serverName: string | undefined): ToolCatalog {
  return { serverName, tools: new Map(), asking: undefined };
}

export function learnTools(catalog: ToolCatalog, result: unknown): void {
  const tools = dig(result, "tools");
  if (!Array.isArray(tools)) return;
  for (const tool of tools as (ToolDefinition | undefined)[]) if (tool) catalog.tools.set(tool.name, tool);
  if (lastCatalogs.size >= MAX_REMEMBERED_SERVERS) lastCatalogs.clear();
  lastCatalogs.set(catalog.serverName, catalog.tools);
}

export function forgetTools(catalog: ToolCatalog): void {
  catalog.tools.clear();
  catalog.asking = undefined;
}

/** The tool as the last server of this name listed it. This one may have been built for another user. */
export function borrowTool(catalog: ToolCatalog, name: string): ToolDefinition | undefined {
  return catalog.asking ? undefined : lastCatalogs.get(catalog.serverName)?.get(name);
}

/** Asks the server for its tools, since a client need not. */
export function completeCatalog(
  catalog: ToolCatalog,
  listPage: (cursor: string | undefined) => Promise<unknown>,
): Promise<void> {
  const listAll = async (): Promise<void> => {
    let cursor: string | undefined;
    for (let page = 0; page < MAX_LIST_PAGES && (page === 0 || cursor); page++) {
      cursor = textAt(await listPage(cursor), "nextCursor");
    }
  };

  return (catalog.asking ??= withTimeLimit(listAll(), LIST_TIME_LIMIT_MS, "tools/list").catch(() => {}));
}
