// Finding secrets, by the name they go under and by their value. Every pattern either consumes what it
// scans or looks a bounded distance ahead, so that redaction takes linear time.
import { ABOUT_SECRET, SECRET_NAME } from "./environment.ts";

/** What to hide in one call's log line and reply, besides what looks like a secret anywhere. */
export interface Secrets {
  /** From the environment. */
  known: readonly string[];
  /** From the call itself: an error often quotes the password that it was given. */
  found: string[] | undefined;
  /** The latest error for which the two were completed. */
  completeFor?: object;
  /** The `redact` option. */
  readonly rules: readonly (string | RegExp)[] | undefined;
}

export const REDACTED = "[redacted]";

const SECRET_KEY = new RegExp(
  `(?:${SECRET_NAME}|(?:^|[-_])(?:auth|pass|jwt)|^(?:otp|pin|bearer)|(?:access|refresh|auth|api)[-_]?tokens)$|password|secret|(?:api|private)[-_]?key`,
  "i",
);

const SECRET_WORD = new RegExp(`^(?:${SECRET_NAME}|bearer|basic)$`, "i");

/** In each pattern, the first group is kept and the rest is hidden. */
const SECRET_PATTERNS = [
  /()-----BEGIN [A-Z ]{0,20}PRIVATE KEY[^]*?(?:-----END [A-Z ]{0,40}-----|$)/,
  // Credentials in a URL: with a password, which may hold a slash or an @, and then without.
  /(:\/\/)(?:[^\s/:@"]{0,64}:(?!\d+\/)[^\s"]{1,256}|[^\s/"]{1,512})(?=@)/,
  /(\b[Bb]earer {1,4})(?![Tt]okens?\b|[Aa]uth[a-z]*\b|(?:scheme|header|prefix|credential)s?\b|\w{1,32}=\\?")[\w.~+/=-]{4}[\w.~+/=-]*/,
  /(\bBasic )(?=[A-Za-z]{0,64}[\d+/=]|[A-Za-z][a-z]{0,64}[A-Z])[A-Za-z\d+/]{8}[A-Za-z\d+/=]*/,
  /([?&](?:key|sig|[\w-]{0,16}[Ss]ignature)=)[^\s&"']+/,
  /(\b[Cc]ookie: )[\w.-]{1,64}=[^\n"']*/,
  // The command line that a failed child process quotes.
  /(\bcurl [^\n]{0,200}? (?:-u|--user) ["']?)[^\s"':]{0,64}:[^\s"']*/,
  // Tokens that announce their issuer, and JSON Web Tokens.
  /()\b(?:[sr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AIza|eyJ)(?=[\w.-]{0,64}[A-Z\d])[\w.-]{16}[\w.-]*/,
  /()\b(?:AKIA|ASIA)[A-Z\d]{16}/,
].map((pattern) => new RegExp(pattern, "g"));

/** With only a space after the name: SQL's `PASSWORD '…'` and `IDENTIFIED BY '…'`, and `--token …`. */
const SPACED_SECRET = new RegExp(
  `(\\b(?:password|identified (?:with \\w{1,32} )?by) {1,4}')[^']*|(--[a-z-]{0,32}(?:${SECRET_NAME}) )(?!(?:to|or|and|is|if|for|with|when|flag|option|argument)\\b|[-<])(?:"[^"]*|'[^']*|\\S+)`,
  "gi",
);

/** `password=…`, `"token": "…"`, `Authorization: Basic …`, also inside a JSON string. */
const NAMED_SECRET = new RegExp(
  `((?:${SECRET_NAME})\\\\?["']? {0,8}[:=] {0,8})(\\\\?"(?:[^"\\\\]|\\\\.){0,4096}"?|'[^']*'?|(?:(?:basic|bearer|token) )?[^\\s&,;"']+)`,
  "gi",
);
/** In "Cannot refresh token: invalid_grant", the colon is followed by a word, a code or a status. */
const EXPLANATION =
  /^(?:(?:[A-Za-z][a-z]{0,11}|[A-Z]{1,12}|[A-Za-z]{0,24}Error|[45]\d\d|(?:invalid|unauthorized|unsupported|expired)_[a-z_]{1,20}|access_denied)[.:)]?|(?:[Bb]earer|[Tt]oken) (?:on|in|or|and|for|to|is|was|has|not|expired|header|tokens?)\.?|\W{1,3})$/;
/** A password may be any word, so only these are taken for the start of a sentence. */
const PASSWORD_EXPLANATION = /^(?:must|should|cannot|is|too|required|expected|invalid|missing|string)\b/i;

/** Every match of the patterns above has one of these. Most text has none, and is scanned only once. */
const SECRET_HINT = /[:=]| '|earer |Basic |--|k[-_]|gh[pousr]_|_pat_|glpat|xox|AIza|eyJ|A[KS]IA/;

export function isSecretKey(key: string, secrets: Secrets): boolean {
  return (
    (SECRET_KEY.test(key) && !ABOUT_SECRET.test(key)) ||
    !!secrets.rules?.some((rule) =>
      typeof rule === "string" ? rule.toLowerCase() === key.toLowerCase() : key.search(rule) >= 0,
    )
  );
}

export function redactText(text: string, secrets: Secrets): string {
  for (const secret of secrets.known) text = hideValue(text, secret);
  if (secrets.found) text = secrets.found.reduce(hideValue, text);
  if (secrets.rules) text = secrets.rules.reduce<string>(hideMatches, text);
  if (!SECRET_HINT.test(text)) return text;
  for (const pattern of SECRET_PATTERNS) text = text.replace(pattern, `$1${REDACTED}`);
  text = text.replace(SPACED_SECRET, `$1$2${REDACTED}`);
  return text.replace(NAMED_SECRET, (match, name: string, value: string) => {
    const explanation = /^(?:pass|pwd)/i.test(name) ? PASSWORD_EXPLANATION : EXPLANATION;
    if (/^[\w-]+: $/.test(name) && explanation.test(value)) return match;
    const quote = /^\\?["']/.exec(value)?.[0] ?? "";
    return name + quote + REDACTED + quote;
  });
}

function hideMatches(text: string, rule: string | RegExp): string {
  if (typeof rule === "string") return text;
  return text.replace(new RegExp(rule, `${rule.flags.replace(/[gy]/g, "")}g`), REDACTED);
}

function hideValue(text: string, secret: string): string {
  // Where the password is "password", hiding that word would hide the name that gives others away.
  return text.includes(secret) && !SECRET_WORD.test(secret) ? text.split(secret).join(REDACTED) : text;
}

/** The redacted start of `text`, found without scanning the rest. */
export function redactStart(text: string, length: number, secrets: Secrets): string {
  if (text.length <= length) return redactText(text, secrets);
  // A secret that the cut splits may go unrecognised, so read past the cut and then drop that margin.
  const margin = Math.max(512, ...secrets.known.map((secret) => secret.length));
  const start = redactText(text.slice(0, length + margin), secrets);
  const safeLength = text.length > length + margin ? Math.max(0, start.length - margin) : length;
  return `${start.slice(0, Math.min(length, safeLength))}…`;
}
