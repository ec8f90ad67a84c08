// What an SQL statement does to the session that it runs in.

/** A request's SQL. For mysql2's `commit()` and the like, the method's name says the same. */
export function sqlOf(method: string, query: unknown): string {
  const config = query as { text?: unknown; sql?: unknown } | undefined;
  const sql = typeof query === "string" ? query : (config?.text ?? config?.sql);
  if (typeof sql !== "string") return method;
  // A semicolon inside quotes starts no statement.
  return sql.includes(";") ? sql.replace(/'[^']*'|\$\$[^]*?\$\$/g, "''") : sql;
}

export function beginsTransaction(sql: string): boolean {
  return /^\s*(begin|start\s+transaction)/i.test(sql);
}

export function endsTransaction(sql: string): boolean {
  return /(^|;)\s*(commit|end|abort|rollback(?!\s+(\w+\s+)?to\b))\b/i.test(sql);
}

/** Whether `sql` leaves something behind that a new connection would lack. */
export function setsUpSession(sql: string): boolean {
  return /(^(\s*--.*\n)*|;|\*\/)\s*(set\s+(?!\s|local\b|transaction\b|constraints\b)|use\s|listen\s|create\s+temp|select\s+(\w+\.)?(set_config|pg_advisory_lock)\b)|^changeUser$/i.test(
    sql,
  );
}

/** For a statement that sets up the session: whether losing it could allow what was forbidden. */
export function limitsRights(sql: string): boolean {
  return /read.only|\brole\b|authorization/i.test(sql);
}
