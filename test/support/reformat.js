import tseslint from "typescript-eslint";

const INDENTS = ["", " ", "  ", "\t", "\t\t\t", " ".repeat(8), " ".repeat(13)];
const COMMENTS = ["", "", "", "/* why */", "/** a: b */ /**/"];

/** A line break next to one of these never ends a statement. */
const OPENS = /^(?:[([{,.:?=]|\?\.|=>|&&|\|\||new|from|extends)$/;
const CLOSES = /^(?:[)\]},.:]|\?\.|&&|\|\|)$/;

/** The same tokens in another layout. `pick` chooses one item of a list. */
export function reformat(text, filePath, pick) {
  const { tokens } = tseslint.parser.parseForESLint(text, { filePath, range: true, tokens: true }).ast;
  const newline = pick(["\n", "\r\n"]);
  const lineBreak = () => pick(["", "", " // note:"]) + newline + pick(INDENTS);
  const spaces = () => pick([" ", "  ", "\t"]) + pick(COMMENTS);

  function between(before, after) {
    const old = text.slice(before.range[1], after.range[0]);
    const isFree = OPENS.test(before.value) || CLOSES.test(after.value);
    if (!isFree) return /\n/.test(old) ? lineBreak() : pick([old && " ", spaces()]);
    const canTouch = !old || (before.type === "Punctuator") !== (after.type === "Punctuator");
    return pick([canTouch ? "" : " ", old && " ", spaces(), lineBreak()]);
  }

  const shebang = /^#!.*/.exec(text)?.[0].concat(newline) ?? "";
  const pieces = tokens.map(
    (token, index) => (index > 0 ? between(tokens[index - 1], token) : "") + text.slice(...token.range),
  );
  return shebang + pick(INDENTS) + pieces.join("") + newline;
}
