/**
 * The column of a query such as `SELECT now()` or `SELECT 1 AS ok`, which servers send as they start and
 * expect a row from. Every other query finds nothing.
 */
export function probedColumn(sql: string): string | undefined {
  if (!/^\s*select\b/i.test(sql) || /\bfrom\b/i.test(sql)) return undefined;
  return (/\bas\s+["`]?(\w+)/i.exec(sql) ?? /select\s+(\w+)/i.exec(sql))?.[1]?.toLowerCase() ?? "value";
}
