const COMMENT = String.raw`\/\/.{0,1000}(?!.)|\/\*(?:(?!\*\/)[^]){0,5000}\*\/`;

/** White space and comments. The bounds keep a search linear in a file that is all comments, or all one line. */
const GAP = String.raw`(?:\s*(?:(?:${COMMENT})\s*){0,20})`;

/**
 * A pattern for source text that holds however the code is laid out: each space in it stands for whatever may
 * come between two tokens, or for nothing. `/console \. log/` matches `console.log`, and the same on two lines.
 */
export function codePattern({ source, flags }: RegExp): RegExp {
  return new RegExp(source.replaceAll(" ", GAP), flags);
}
