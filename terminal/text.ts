/** Control characters, and the marks that make a terminal reorder or break a line. */
const UNPRINTABLE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

/**
 * Makes text from a user's files or logs safe to show on one line of a terminal: white space that
 * is not a plain space becomes one, and what could move the cursor or recolour the screen is dropped.
 */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (character) => (/\s/.test(character) ? " " : ""));
}

/** JSON escapes only some of the characters that a terminal acts on. This escapes the rest, and loses none. */
export function safeJson(value: unknown, indent = 2): string {
  return JSON.stringify(value, undefined, indent).replace(UNPRINTABLE, (character) =>
    character === "\n" ? character : `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
