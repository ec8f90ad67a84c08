// Replacing secrets in a text, and nothing else. No pattern takes a double quote or half of an escape, so JSON
// stays JSON. Each consumes what it scans or looks a bounded distance ahead, so the time is linear.
import { dig } from "../fields.ts";

export interface Secrets {
  /** The `redact` option. */
  readonly rules: readonly (string | RegExp)[];
  /** The known secrets that `text` holds. */
  valuesIn(text: string): string[];
}

export const REDACTED = "[redacted]";

/** How the names of secrets end. Not every token is one: it may be a coin, a place in a list or a step's receipt. */
const SECRET_NAME =
  "pass(?:word|wd|phrase|code)|pwd|secret|credentials?|authorization|cookies?|mnemonic|seed[-_]?phrase|" +
  "(?<!(?:max|page|next|continuation|pagination|confirm(?:ation)?|resume|sync|from|to|base|quote|(?:in|out)put|sell|buy)[-_]?)token|" +
  "(?:api|access|private|secret|account|auth|master|signing|encryption|license|subscription|ssh)[-_]?key";
const SECRET_KEY = new RegExp(
  `(?:${SECRET_NAME}|(?:^|[-_])(?:auth|pass|jwt)|^(?:otp|pin))$|(?:password|secret|(?:api|private)[-_]?key)(?!.{0,20}(?:name|arn|type|length|policy|provider)s?$)`,
  "i",
);

/** In each pattern, the first group is kept and the rest is hidden. */
const SECRET_PATTERNS = [
  /()-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z -]{0,16}(?:[\w\s+/=:,]|\\+[nr]|-(?!-)){0,16384}(?:-----END [A-Z ]{0,40}-----)?/g,
  // Credentials in a URL: with a password, which may hold a slash or an @, and then without.
  /(:\/\/[^\s/:@"\\]{0,64}:)(?!\d+\/)[^\s"\\]{1,256}(?=@)/g,
  /(:\/\/)[\w-]{16,512}(?=@)/g,
  /(\b(?:[Bb]earer|Basic|[Aa]uthorization: [Tt]oken) {1,4})(?!\w{1,32}=\\?")(?=[\w.~+/-]{0,64}(?:[\d=]|[a-z][A-Z]|[a-z]-[a-z]))[\w.~+/=-]{6}[\w.~+/=-]*/g,
  /([?&](?:key|sig|[\w-]{0,16}[Ss]ignature)=)[^\s&"'\\]+/g,
  /(\b[Cc]ookie: )[\w.-]{1,64}=[^\n"'\\]*/g,
  /(\bcurl [^\n]{0,200}? (?:-u|--user) '?[^\s"':]{0,64}:)[^\s"'\\]+/g,
  // Tokens that announce their issuer, and JSON Web Tokens.
  /()\b(?:[sr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AIza|eyJ|A[KS]IA)(?=[\w.-]{0,64}[A-Z\d])[\w.-]{16}[\w.-]*/g,
  // Any value straight after a secret's name and `=`, as in a query or a variable, but no `<placeholder>`.
  new RegExp(`((?:${SECRET_NAME})=)(?![=>]|<[a-z _-]{1,40}>)[^\\s&,;"'\\\\]+`, "gi"),
  // Any other value only if it is no word and no code, as `expired` and `getToken()` are.
  new RegExp(
    `((?:${SECRET_NAME})(?: {0,8}(?:=> |:|= ) {0,8}|(?<=--[\\w-]{1,40}) ))(?=\\w[\\w.]{0,64}(?:\\d|[-+/@!#$%*]\\w))[^\\s&,;"'\\\\()]{6,4096}(?=[\\s&,;"'\\\\)]|$)`,
    "gi",
  ),
];
/** A value in quotes after a secret's name: in code, JSON, JSON within JSON, SQL or a command line. */
const QUOTED_SECRET = new RegExp(
  String.raw`(${SECRET_NAME}|identified (?:with \w{1,32} )?by)` +
    String.raw`((?:\\?["']? {0,8}(?:=>|[:=]) {0,8}| (?=')|(?<=--[\w-]{1,40}) )\\?["'])(?![\s,:}\]])` +
    String.raw`((?<=[^\\]")(?:[^"\\\n]|\\.){1,4096}(?=")|(?<=\\")[^"\\\n]{1,4096}(?=\\)|(?<=')[^'"\\\n]{1,4096}(?='))`,
  "gi",
);
/** Every match of those patterns has one of these. Most text has none, and is scanned only once. */
const SECRET_HINT = /[:=]| '|earer |Basic |--|k[-_]|gh[pousr]_|_pat_|glpat|xox|AIza|eyJ|A[KS]IA/;

export function isSecretName(name: string, rules: Secrets["rules"] = []): boolean {
  const matches = (rule: string | RegExp): boolean =>
    typeof rule === "string" ? rule.toLowerCase() === name.toLowerCase() : name.search(rule) >= 0;
  return SECRET_KEY.test(name.slice(-200)) || rules.some(matches);
}

/** Whether the value under a secret's name only says something about it, as "expired" or "is too short" do. */
function isOnlyWords(name: string, value: string): boolean {
  const words = value.split(/[ _.,]+/, 50);
  // A password may be any word, and a phrase any words.
  if (
    /phrase|mnemonic/i.test(name) ||
    (words.length === 1 && /(?:pass(?:word|wd|code)?|pwd|secret|by|pin|otp)$/i.test(name))
  )
    return false;
  return words.every((word) => /^(?:[A-Z]?[a-z]{0,12}|[A-Z]{1,6}|\d{1,3})$/.test(word));
}

export function redactText(text: string, { rules, valuesIn }: Secrets): string {
  // The longest first, in case one holds another.
  for (const secret of valuesIn(text).sort((a, b) => b.length - a.length)) {
    // A password that is a word is hidden only where it stands alone. One that is a number in JSON gets quotes.
    const word = /^[a-z]{1,12}$/i.test(secret) && new RegExp(`(?<![\\w./-])${secret}(?![./-]?\\w|:/)`);
    if (/^\d+$/.test(secret))
      text = text.replace(new RegExp(`(?<=": ?)${secret}(?=\\s*[,}])`, "g"), `"${REDACTED}"`);
    text = text.split(word || secret).join(REDACTED);
  }
  for (const rule of rules) {
    if (typeof rule !== "string")
      text = text.replace(new RegExp(rule, `${rule.flags.replace(/[gy]/g, "")}g`), REDACTED);
  }
  if (!SECRET_HINT.test(text)) return text;
  text = text.replace(QUOTED_SECRET, (match, name: string, opening: string, value: string) =>
    isOnlyWords(name, value) ? match : name + opening + REDACTED,
  );
  return SECRET_PATTERNS.reduce((rest, pattern) => rest.replace(pattern, `$1${REDACTED}`), text);
}

/** A copy of `data`, as the client would get it. Throws for data that cannot be sent. */
export function redactData(data: unknown, secrets: Secrets): unknown {
  function redactValue(this: unknown, key: string, value: unknown): unknown {
    if (typeof value === "bigint") return `${value}`;
    // An image's bytes may spell anything.
    if (typeof value !== "string" || key === "blob" || (key === "data" && dig(this, "mimeType")))
      return value;
    const isSecret = isSecretName(key)
      ? !isOnlyWords(key, value)
      : key !== "text" && key !== "type" && isSecretName(key, secrets.rules);
    return isSecret ? REDACTED : redactText(value, secrets);
  }
  return JSON.parse(JSON.stringify(data, redactValue));
}
