import { specifiersIn } from "../imports.ts";
import { memoized } from "../maps.ts";
import type { SourceFile } from "../source-file.ts";

/** Other agent libraries use the same shape of result, and know nothing of `isError`. */
export const mayBeMcpPackage = memoized((file: SourceFile): boolean => {
  const names = Object.keys(file.host.dependenciesOf(file.path));
  const isMcp = (name: string): boolean => /mcp|modelcontextprotocol|claude-agent-sdk/i.test(name);
  return names.length === 0 || names.some(isMcp) || specifiersIn(file).some(isMcp);
});
