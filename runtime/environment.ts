// What the runtime takes from environment variables and the command line.
import { host, now } from "./host.ts";
import { shared } from "./shared.ts";

interface Environment {
  /** `stderr`, `off` or an absolute path. */
  log: string;
  timeoutMs: number;
  /** The values of variables that hold secrets. */
  secrets: string[];
}

const DEFAULT_TIMEOUT_MS = 600_000;
const ENVIRONMENT_MAX_AGE_MS = 1000;
const MIN_PART_LENGTH = 16;

/** How the names of secrets end, in arguments, variables and `name=value` text alike. */
export const SECRET_NAME =
  "pass(?:word|wd|phrase|code)|pwd|secret|token|credentials?|authorization|cookies?|mnemonic|seed[-_]?phrase|" +
  "(?:api|access|private|secret|account|auth|master|signing|encryption|license|subscription|ssh)[-_]?key";
/** Names that only lead to a secret or describe one, and the tokens that mark a place in a list. */
export const ABOUT_SECRET =
  /(?:name|arn|type|length|policy|provider|(?:next(?:[-_]?page)?|continuation|pagination)[-_]?token)s?$/i;
const SECRET_VARIABLE = new RegExp(
  `(?:${SECRET_NAME}|_(?:key|pat|pass|auth)|webhook(?:_url)?)(?:s|_?\\d+)?$|secret|password`,
  "i",
);
/** The shell's folders (MYSQL_PWD is a password), and the keys that name a record. */
const HARMLESS_VARIABLE = /^(?:OLD)?PWD$|(?:PARTITION|SORT|CACHE|SPACE|JIRA_PROJECT)_KEYS?$/i;
/** Too short, a flag, a count or a file's path: hiding these would garble ordinary text. */
const HARMLESS_VALUE = /^(?:.{0,5}|\d{6,7}|enabled|disabled|(?:[~.]?\/[\w. -]+){1,20}\/?|[A-Z]:\\.*)$/;
/** One key in 64 starts with a slash, as a path does. */
const BASE64_KEY = /^(?=.*[A-Z].*[A-Z].*[A-Z])(?=.*\d)[A-Za-z\d/]{32,}$/;
const URL_PASSWORD = /:\/\/[^/:@]*:(.+)@/;

const reported = shared("reportedProblems", () => new Set<string>());
let cachedEnvironment: Environment | undefined;
let environmentReadAt = 0;

/** Read again every second: that is too slow for every call, but dotenv may load after this file. */
export function environment(time = now()): Environment {
  if (!cachedEnvironment || time - environmentReadAt > ENVIRONMENT_MAX_AGE_MS) {
    cachedEnvironment = readEnvironment(host.process?.env ?? {}, host.process?.argv ?? []);
    environmentReadAt = time;
  }
  return cachedEnvironment;
}

/** For the moments when the variables are likely to have just changed. Building a server per request is none. */
export function forgetEnvironment(): void {
  cachedEnvironment = undefined;
}

/** Tells the operator, once, of a problem that the server can run with. */
export function warnOnce(problem: string): void {
  if (reported.has(problem)) return;
  reported.add(problem);
  host.console.error(`mcp-harden: ${problem}`);
}

function readEnvironment(variables: Record<string, string | undefined>, argv: string[]): Environment {
  const setting = (name: string, valid: RegExp, expected: string): string | undefined => {
    const value = variables[name]?.trim();
    if (!value || valid.test(value)) return value || undefined;
    warnOnce(`${name} must be ${expected}, not ${JSON.stringify(value)}. Using the default.`);
    return undefined;
  };
  const log = setting(
    "MCP_HARDEN_LOG",
    /^(?:stderr$|off$|[/\\]|[A-Za-z]:[/\\])/,
    "stderr, off or an absolute path",
  );
  const timeout = setting("MCP_HARDEN_TIMEOUT_MS", /^\d+$/, "a whole number of milliseconds");

  const named = [...Object.entries(variables), ...argv.map(readFlag)];
  const secrets = new Set(named.flatMap(([name, value]) => secretsIn(name, value)));
  return {
    log: log ?? "stderr",
    timeoutMs: Number(timeout ?? DEFAULT_TIMEOUT_MS),
    // The longest first, in case one holds another.
    secrets: Array.from(secrets).sort((a, b) => b.length - a.length),
  };
}

/** `--api-key=abc` and `--api-key abc` count as the variable `__api_key` would. */
function readFlag(word: string, index: number, argv: string[]): [name: string, value: string] {
  const [name = "", ...value] = word.split("=");
  if (!name.startsWith("--")) return ["", word];
  const next = argv[index + 1] ?? "";
  return [name.replace(/-/g, "_"), value.join("=") || (next.startsWith("-") ? "" : next)];
}

function secretsIn(name: string, value: unknown): string[] {
  if (typeof value !== "string") return [];
  const isSecret = SECRET_VARIABLE.test(name) && !HARMLESS_VARIABLE.test(name) && !ABOUT_SECRET.test(name);
  const secret = (isSecret ? value : URL_PASSWORD.exec(value)?.[1])?.trim();
  if (!secret || (HARMLESS_VALUE.test(secret) && !BASE64_KEY.test(secret))) return [];
  // Each key of a list, and the token in "Bearer …".
  return [...quotedForms(secret), ...secret.split(/[, ]/).filter((part) => part.length >= MIN_PART_LENGTH)];
}

/** Each form in which an error may quote `secret`. */
export function quotedForms(secret: string): string[] {
  const forms = [secret, JSON.stringify(secret).slice(1, -1)];
  try {
    forms.push(encodeURIComponent(secret));
    forms.push(decodeURIComponent(secret));
  } catch {
    // Not every text with a percent sign is encoded.
  }
  return forms;
}
