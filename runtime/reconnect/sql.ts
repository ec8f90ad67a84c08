// What an SQL statement does to the session that it runs in.

const QUOTED_OR_COMMENT =
  /('[^']*(?:(?<=\\)'(?=\w)[^']*)*'|"[^"]*"|\$([a-z_]*)\$[^]*?(?:\$\2\$|$))|--.*|\/\*(?:!\d*|[^]*?(?:\*\/|$))/gi;

/** A request's SQL, without comments, and with semicolons only between statements. */
export function sqlOf(method: string, query: unknown): string {
  const config = query as { text?: unknown; sql?: unknown } | undefined;
  const sql = typeof query === "string" ? query : (config?.text ?? config?.sql);
  // For mysql2's `commit()` and the like, the method's name says the same.
  if (typeof sql !== "string") return method;
  if (!/;|--|\/\*/.test(sql)) return sql;
  return sql.replace(QUOTED_OR_COMMENT, (_, quoted?: string) => quoted?.replace(/;/g, "") ?? " ");
}

export function beginsTransaction(sql: string): boolean {
  return /(^|;)\s*(begin|start\s+transaction)/i.test(sql);
}

/** Not when it begins the next one. */
export function endsTransaction(sql: string): boolean {
  return /(^|;)\s*(commit|end|abort|rollback(?!\s+(\w+\s+)?to\b))\b(?![^;]*and\s+chain|[^]*?;\s*(begin|start\s))/i.test(
    sql,
  );
}

/** Whether `sql` leaves something behind that a new connection would lack. */
export function setsUpSession(sql: string): boolean {
  return /(^|;)\s*(set\s+(?!\s|local\b|transaction\b|constraints\b)|use\s|listen\s|create\s+temp|select\s+(\w+\.)?(set_config(?!\([^()]*,\s*true\)\s*(;|$))|pg_advisory_lock)\b)|^changeUser$/i.test(
    sql,
  );
}

/** For a statement that sets up the session: whether losing it could allow what was forbidden. */
export function limitsRights(sql: string): boolean {
  return /read.only|\brole\b|authorization/i.test(sql);
}
