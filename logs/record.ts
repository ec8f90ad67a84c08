/** A parsed JSON object. Logs come from other releases and other programs, so no field is trusted. */
export type Fields = Record<string, unknown>;

/** One line of the call log. The runtime's `events.ts` describes the fields. */
export interface LogRecord {
  /** Possibly one that a later release added. */
  event: string;
  /** Milliseconds since 1970. */
  time: number;
  id: string | undefined;
  server: string | undefined;
  tool: string | undefined;
  fields: Fields;
}

/** Longer than any name that MCP allows a tool. */
const MAX_TEXT_LENGTH = 200;
const YEAR_2200 = Date.UTC(2200, 0);

/** What tells each event from another logger's line that happens to use the same name. */
const SHAPES = new Map<string, (fields: Fields) => boolean>([
  ["tool_call", ({ tool, outcome }) => typeof tool === "string" && typeof outcome === "string"],
  ["slow_call", ({ tool, id }) => typeof tool === "string" && typeof id === "string"],
  ["stray_error", ({ error }) => isFields(error)],
  ["reconnect", ({ client }) => typeof client === "string"],
  ["dropped", ({ count }) => typeof count === "number" && Number.isSafeInteger(count) && count > 0],
  ["orphaned", ({ level }) => level !== undefined],
  ["fatal", ({ error }) => isFields(error)],
]);

export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function toRecord(fields: Fields): LogRecord | undefined {
  const { event } = fields;
  if (typeof event !== "string" || SHAPES.get(event)?.(fields) === false) return undefined;
  // A sink such as pino writes a number as the time, and winston writes `timestamp`.
  const stamp = fields.time ?? fields.timestamp;
  const time = typeof stamp === "string" ? Date.parse(stamp) : stamp;
  if (typeof time !== "number" || !(time >= 0 && time < YEAR_2200)) return undefined;
  return {
    event,
    time,
    id: textOf(fields.id),
    server: textOf(fields.server),
    tool: textOf(fields.tool),
    fields,
  };
}

export function isKnownEvent(record: LogRecord): boolean {
  return SHAPES.has(record.event);
}

/** A field's text, short enough to keep. */
export function textOf(value: unknown): string | undefined {
  if (typeof value !== "string") return undefined;
  // A plain slice would keep the whole of the long string alive.
  return value.length > MAX_TEXT_LENGTH ? structuredClone(`${value.slice(0, MAX_TEXT_LENGTH)}…`) : value;
}

export function errorOf(record: LogRecord): Fields {
  return isFields(record.fields.error) ? record.fields.error : {};
}
