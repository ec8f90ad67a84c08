// What the runtime takes from environment variables.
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

/** How the names of secrets end, in arguments, variables and `name=value` text alike. */
export const SECRET_NAME =
  "pass(?:word|wd|phrase)|pwd|secret|token|credentials?|authorization|cookie|(?:api|access|private|secret|account)[-_]?key";
const SECRET_VARIABLE = new RegExp(
  `(?:${SECRET_NAME}|_(?:key|pat|pass|auth))(?:s|_?\\d+)?$|secret|password`,
  "i",
);
/** Too short, a flag, a count or a file's path: hiding these would garble ordinary text. */
const HARMLESS_VALUE = /^(?:.{0,5}|\d{6,7}|enabled|disabled|(?:[~.]?\/[\w. -]+){1,20}\/?|[A-Z]:\\.*)$/;
const URL_PASSWORD = /:\/\/[^/:@]*:(.+)@/;

const reported = shared("reportedProblems", () => new Set<string>());
let cachedEnvironment: Environment | undefined;
let environmentReadAt = 0;

/** Read again every second: that is too slow for every call, but dotenv may load after this file. */
export function environment(time = now()): Environment {
  if (!cachedEnvironment || time - environmentReadAt > ENVIRONMENT_MAX_AGE_MS) {
    cachedEnvironment = readEnvironment(host.process?.env ?? {});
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

function readEnvironment(variables: Record<string, string | undefined>): Environment {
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

  const secrets: string[] = [];
  for (const [name, value] of Object.entries(variables)) {
    if (typeof value !== "string") continue;
    // PWD and OLDPWD are the shell's folders; MYSQL_PWD is a password.
    const secret =
      SECRET_VARIABLE.test(name) && !/^(?:OLD)?PWD$/.test(name) ? value : URL_PASSWORD.exec(value)?.[1];
    if (secret && !HARMLESS_VALUE.test(secret)) secrets.push(secret.trim());
  }
  return { log: log ?? "stderr", timeoutMs: Number(timeout ?? DEFAULT_TIMEOUT_MS), secrets };
}
