// Where a stdio server's log goes by default. `mcp-harden logs` looks in the same place.

const ABSOLUTE_PATH = /^(?:[/\\]|[A-Za-z]:[/\\])/;

export function isAbsolutePath(path: string | undefined): path is string {
  return ABSOLUTE_PATH.test(path ?? "");
}

/** The user's log folder, or undefined if they have no home. */
export function logFolder(
  platform: string | undefined,
  variables: Record<string, string | undefined>,
  home: string | undefined,
): string | undefined {
  const chosen = variables[platform === "win32" ? "LOCALAPPDATA" : "XDG_STATE_HOME"];
  if (platform !== "darwin" && isAbsolutePath(chosen)) return `${chosen}/mcp-harden`;
  const usual =
    platform === "win32" ? "AppData/Local" : platform === "darwin" ? "Library/Logs" : ".local/state";
  return isAbsolutePath(home) ? `${home}/${usual}/mcp-harden` : undefined;
}

/** All of a server's processes share this file. The prefix keeps `..` and Windows' `nul` harmless. */
export function logFileName(server = "unnamed"): string {
  return `mcp-${server.replace(/[^\w.-]+/g, "_").slice(0, 100)}.log`;
}
