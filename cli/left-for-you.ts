import { addTo } from "../analysis/maps.ts";
import type { Leftover } from "../codemods/leftovers.ts";
import { leftoversOf, type Migration } from "../codemods/migrate-project.ts";
import colors from "../terminal/colors.ts";
import { printable } from "../terminal/text.ts";
import { choresOf } from "./chores.ts";
import { shownPlace } from "./wording.ts";

/** Why a rule leaves a finding: `doubt` where it knows an edit, and `obstacle` where it knows none. */
const REASONS: Readonly<Record<string, { doubt: string; obstacle: string }>> = {
  "require-recovery": {
    doubt: "the code does not show for certain that this is a handler which the SDK calls",
    obstacle: "the wrapper cannot go here without a change to the code around it",
  },
  "require-is-error": {
    doubt: "the code does not prove that this is always a failure, and flagging an answer would hide it",
    obstacle: "no single edit here flags the failure and nothing else",
  },
  "no-swallowed-startup": {
    doubt: "the server may be meant to keep running after this",
    obstacle: "the exit is shared with other code, or has no one right place",
  },
  "require-reconnect": {
    doubt: "the code may rely on this being one and the same connection",
    obstacle: "the client is made or used in a way that a wrapper could change",
  },
  "no-stdout-logging": {
    doubt: "this may run only when no client is connected, as a command's own output does",
    obstacle: "only you know where this output should go instead",
  },
  "no-fragile-entry-check": {
    doubt: "it may be bundled into its importer and start twice",
    obstacle: "the test has a form that cannot be rewritten with certainty",
  },
};
const OTHER_REASONS = {
  doubt: "the edit could change what you intended",
  obstacle: "no edit is certain to be right here",
};

/** What a person has to decide. Each cause is explained once, above its places. */
export function leftForYou(migration: Migration): string[] {
  const left = leftoversOf(migration);
  const chores = choresOf(migration);
  if (left.length + chores.length === 0) return [];

  const groups = new Map<string, Leftover[]>();
  for (const each of left) addTo(groups, explanationOf(each), each);
  const blocks = [...groups].map(([explanation, places]) => [
    explanation,
    ...places.map((place) => `    ${colors.cyan(shownPlace(place))}  ${printable(place.quote)}`),
  ]);
  if (chores.length > 0)
    blocks.push(chores.map((chore) => `  ${colors.cyan(shownPlace(chore))}  ${printable(chore.message)}`));
  return [
    colors.bold(colors.yellow(`Left for you (${left.length + chores.length}):`)),
    blocks.map((lines) => lines.join("\n")).join("\n\n"),
  ];
}

function explanationOf({ cause, rule, why, hasSuggestion }: Leftover): string {
  const message = `  ${printable(cause)} ${colors.dim(`(${rule})`)}`;
  const reason = why ?? (REASONS[rule] ?? OTHER_REASONS)[hasSuggestion ? "doubt" : "obstacle"];
  return cause.includes(reason) ? message : `${message}\n  Left because ${reason}.`;
}
