export const JEST_CONFIGS = ["js", "cjs", "mjs", "ts", "json"]
  .map((type) => `jest.config.${type}`)
  .concat("package.json");

/** A line such as `"^(.+)/logger\\.js$": "$1/logger.ts"`, in its parts around the name. */
const ONE_FILE_MAPPING =
  /^([ \t]*["']\^?\(\.[+*]\)\/)([\w-]+)(\\\\\.js\$["']: *["']\$1\/)\2((?:\.ts)?["']),?[ \t]*(\r?\n)/m;

/**
 * Jest does not find `x.ts` behind an import of `x.js`. Where a config's `moduleNameMapper` tells it so file
 * by file, every test of a migrated file would fail to load until the runtime is listed too.
 */
export function withRuntimeMapping(config: string): string {
  if (config.includes("/mcp-harden\\")) return config;
  return config.replace(ONE_FILE_MAPPING, "$1mcp-harden$3mcp-harden$4,$5$&");
}
