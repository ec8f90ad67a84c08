// Decides from the text alone whether a file may lead to a server that starts.
import { codePattern } from "../code-pattern.ts";
import { importsOf } from "../imports.ts";
import { memoized } from "../maps.ts";
import type { SourceText } from "../source-file.ts";
import { isRuntimeSpecifier } from "../values/value.ts";

const STDIO_TEXT = /Stdio(?:Server)?Transport|(?:serve|start)Stdio|\bFastMCP\b|mcp-framework/;

export const HTTP_TEXT =
  /(?:HTTP|SSE)ServerTransport|createMcpHandler|toNodeHandler|McpModule|@tmcp\/transport-|["']mcp-(?:lite|use(?:\/server)?)["']/;

/** Far enough for an entry point, a command, a barrel file and the server. */
const MAX_IMPORT_HOPS = 4;

/** The runtime names transports and replaces `stdout.write`, which says nothing about the server. */
export const isRuntimeCopy = ({ path }: SourceText): boolean =>
  isRuntimeSpecifier(path.replaceAll("\\", "/"));

/** A test of whether a file's text matches, or that of a file it reaches in so many imports. */
function importing(pattern: RegExp, hops: number): (file: SourceText) => boolean {
  if (hops === 0) return memoized((file: SourceText) => pattern.test(file.text) && !isRuntimeCopy(file));
  const nearer = importing(pattern, hops - 1);
  return memoized((file: SourceText) => nearer(file) || importsOf(file).some(nearer));
}

/** False promises that nothing in the file starts a server. */
export const mayLeadToStart = importing(
  new RegExp(`${STDIO_TEXT.source}|${HTTP_TEXT.source}`),
  MAX_IMPORT_HOPS,
);

export const mayLeadToStdio = importing(STDIO_TEXT, MAX_IMPORT_HOPS);

/** Servers for metrics and for OAuth callbacks listen too, far from any transport. */
export const mayServeHttp = importing(HTTP_TEXT, 2);

const EXPORTS = codePattern(
  /\bexport\b (?:[{*=]|(?:async|class|const|default|function|let|var)\b)|\bexports [.=[]/,
);

export const hasExports = ({ text }: SourceText): boolean => EXPORTS.test(text) && !text.startsWith("#!");
