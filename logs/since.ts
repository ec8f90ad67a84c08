const UNIT_MS = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };
const AGE = /^(\d+(?:\.\d+)?)([smhdw])$/;
const ISO_DATE = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?))?$/;

/**
 * The time that `--since` names: an age such as `24h`, or an ISO date, which is local unless it has a zone.
 * `Date.parse` alone would guess at `01/02/2027` and take `7` for a month in 2001.
 */
export function parseSince(text: string, now: number): number | undefined {
  const [, amount, unit] = AGE.exec(text) ?? [];
  if (unit) return now - Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS];

  const [, date, time = "00:00"] = ISO_DATE.exec(text) ?? [];
  const since = Date.parse(`${date}T${time}`);
  // The 30th of February parses, as a day in March.
  return date && !Number.isNaN(since) && new Date(date).toISOString().startsWith(date) ? since : undefined;
}
