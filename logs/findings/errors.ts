import { errorOf, textOf, type LogRecord } from "../record.ts";
import { Tally } from "../tally.ts";
import { keyOf, type ToolName } from "../tool-stats.ts";
import { counted, moment, withId } from "../wording.ts";
import { isoTime, type Finding } from "./finding.ts";

const MAX_GROUPS = 2000;
const MAX_FINDINGS = 10;
/** An internal error that has not recurred is no pattern yet. */
const MIN_INTERNAL_ERRORS = 3;
/** Numbers, ids and hashes, which differ between two occurrences of one error. */
const VARYING = /\b[\da-f]*\d[\da-f]*\b|\b[a-f]{4}(?=-)/gi;

/** Occurrences of one error in one tool, described by the latest. */
export interface ErrorGroup extends ToolName {
  count: number;
  text: string;
  time: number;
  id: string | undefined;
}

export class ErrorGroups {
  readonly #groups = new Tally<ErrorGroup>(MAX_GROUPS);

  add(record: LogRecord): void {
    const { server, tool, time, id } = record;
    const error = errorOf(record);
    const text = [textOf(error.name), textOf(error.message)].filter(Boolean).join(": ") || "no message";
    const key = `${keyOf(record)}\0${text.replace(VARYING, "0")}`;
    const group =
      this.#groups.get(key) ?? this.#groups.insert(key, { server, tool, count: 0, text, time, id });
    group.count++;
    if (time > group.time) Object.assign(group, { text, time, id });
  }

  ranked(): ErrorGroup[] {
    return this.#groups.ranked();
  }
}

export function fatalExits(groups: ErrorGroups): Finding[] {
  return describe(groups.ranked(), "fatal", ({ count, time, tool }) => {
    const when = count === 1 ? `at ${moment(time)}` : `${counted(count, "time")}, last at ${moment(time)}`;
    return `${tool === undefined ? "exited" : "stopped the server"} with a fatal error ${when}`;
  });
}

export function internalErrors(groups: ErrorGroups): Finding[] {
  const recurring = groups.ranked().filter(({ count }) => count >= MIN_INTERNAL_ERRORS);
  return describe(
    recurring,
    "internal_error",
    ({ count }) => `hit one internal error ${counted(count, "time")}`,
  );
}

export function strayErrors(groups: ErrorGroups): Finding[] {
  return describe(
    groups.ranked(),
    "stray_error",
    ({ count }) => `left ${counted(count, "rejection")} unhandled`,
  );
}

/** The internal errors that no finding names, latest first, so that each can still be looked up. */
export function rareInternalErrors(groups: ErrorGroups): ErrorGroup[] {
  return groups
    .ranked()
    .filter(({ count }, rank) => count < MIN_INTERNAL_ERRORS || rank >= MAX_FINDINGS)
    .sort((a, b) => b.time - a.time)
    .slice(0, MAX_FINDINGS / 2);
}

function describe(
  groups: ErrorGroup[],
  type: Finding["type"],
  lead: (group: ErrorGroup) => string,
): Finding[] {
  return groups.slice(0, MAX_FINDINGS).map((group) => {
    const { server, tool, count, text, time, id } = group;
    return {
      type,
      server,
      tool,
      predicate: `${lead(group)}${withId(id)}: ${text}`,
      evidence: { count, error: text, id, lastTime: isoTime(time) },
    };
  });
}
