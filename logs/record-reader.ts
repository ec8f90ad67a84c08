import { TOO_LONG } from "./lines.ts";
import { plainSuccessIn } from "./plain-success.ts";
import { isFields, toRecord, type Fields, type LogRecord } from "./record.ts";

/** How every line that the runtime writes begins. */
const RECORD_START = '{"time":"';
/** The same, after another program has written it out again. */
const SPACED_RECORD_START = /^\{ ?"time": "/;
const BEFORE_EACH_RECORD = /(?=\{"time":"[^"]{1,40}","level":")/;
/** A line of an indented JSON file that holds one text field. */
const INDENTED_FIELD = /^\s*("\w+": ".*"),?\s*$/;
const CLAUDE_CODE_LABEL = /^Server stderr: /;
/** An entry with this event and a `timestamp` would pass for a record of a later release. */
const CLAUDE_CODE_EVENT = "server_stderr";
const MAX_RECORD_LENGTH = 16_384;

export interface Skipped {
  /** Lines of the host or of other programs. */
  unrelated: number;
  /** Records that were cut off or garbled. */
  damaged: number;
  tooLong: number;
}

/**
 * Finds the records in lines of a log: bare, behind a host's prefix, or as text in a field of a
 * host's own JSON. It looks no deeper, because hosts also log what tools were sent and what they
 * returned, and that may quote a log.
 */
export class RecordReader {
  readonly skipped: Skipped = { unrelated: 0, damaged: 0, tooLong: 0 };
  readonly #onRecord: (record: LogRecord) => void;
  readonly #wholeRecords: boolean;
  /** The start of a record that a host's entry ended in the middle of, and what it added to `damaged`. */
  #cutOff: { text: string; damage: number } | undefined;

  /** Without `wholeRecords`, a successful call may come without its arguments, which is faster. */
  constructor(onRecord: (record: LogRecord) => void, { wholeRecords }: { wholeRecords: boolean }) {
    this.#onRecord = onRecord;
    this.#wholeRecords = wholeRecords;
  }

  read(line: string | typeof TOO_LONG): void {
    if (line === TOO_LONG) this.skipped.tooLong++;
    else if (!this.#readLine(line) && line.trim() !== "") this.skipped.unrelated++;
  }

  /** These methods return whether they found a record, whole or damaged. */
  #readLine(line: string): boolean {
    const success = this.#wholeRecords ? undefined : plainSuccessIn(line);
    if (success) {
      this.#onRecord(success);
      return true;
    }
    const field = line.startsWith("{") ? undefined : INDENTED_FIELD.exec(line)?.[1];
    const fields = objectIn(field === undefined ? line : `{${field}}`);
    if (fields?.event === CLAUDE_CODE_EVENT) return this.#readHostEntry(fields);
    if (fields) return this.#accept(fields) || this.#accept(loggedIn(fields)) || this.#readHostEntry(fields);
    return this.#salvage(line);
  }

  #accept(fields: Fields | undefined): boolean {
    const record = fields && toRecord(fields);
    if (record) this.#onRecord(record);
    return record !== undefined;
  }

  /** Claude Code, Docker and journald keep each chunk of stderr as text in an entry of their own. */
  #readHostEntry(entry: Fields): boolean {
    let found = false;
    for (const value of Object.values(entry)) {
      if (typeof value !== "string") continue;
      const lines = value.replace(CLAUDE_CODE_LABEL, "").split("\n");
      if (this.#completeCutOff(lines[0] ?? "")) {
        lines.shift();
        found = true;
      }
      for (const line of lines) {
        const fields = objectIn(line);
        const damaged = this.skipped.damaged;
        if (fields ? this.#accept(fields) : this.#salvage(line)) found = true;
        if (!fields && line.startsWith("{") && line.length < MAX_RECORD_LENGTH) {
          this.#cutOff = { text: line, damage: this.skipped.damaged - damaged };
        }
      }
    }
    return found;
  }

  #completeCutOff(rest: string): boolean {
    if (this.#cutOff === undefined || !this.#accept(objectIn(this.#cutOff.text + rest))) return false;
    this.skipped.damaged -= this.#cutOff.damage;
    this.#cutOff = undefined;
    return true;
  }

  /** A killed process leaves half a line, and the next one writes its first record straight after. */
  #salvage(line: string): boolean {
    const start = line.indexOf(RECORD_START);
    if (start === -1) {
      const cutEarly = line !== "" && RECORD_START.startsWith(line) && line !== "{";
      const cutInHostEntry = line.includes('{\\"time\\":\\"');
      const isCut = cutEarly || cutInHostEntry || SPACED_RECORD_START.test(line);
      if (isCut) this.skipped.damaged++;
      return isCut;
    }
    for (const piece of line.slice(start).split(BEFORE_EACH_RECORD)) {
      // The host's own text after the record may end in a brace too.
      const fields = objectIn(piece) ?? objectIn(piece.slice(0, piece.lastIndexOf("}")));
      if (!this.#accept(fields)) this.skipped.damaged++;
    }
    return true;
  }
}

/** Given an object, winston puts it under `message`, beside its own `timestamp`. */
function loggedIn({ message, timestamp }: Fields): Fields | undefined {
  return isFields(message) ? { timestamp, ...message } : undefined;
}

/** The JSON object that a line holds, whatever a host wrote before and after it. */
function objectIn(line: string): Fields | undefined {
  const start = line.search(/\{\s*"/);
  const end = line.lastIndexOf("}");
  if (start === -1 || end < start) return undefined;
  try {
    const value: unknown = JSON.parse(line.slice(start, end + 1));
    return isFields(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
