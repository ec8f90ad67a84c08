// Made-up values for variables, chosen by name. Every host is under a reserved domain.
import { createHash, generateKeyPairSync } from "node:crypto";

const HOST = "drill.example.com";
export const PLANTED_URL = `https://${HOST}`;

const SECRET =
  /(?:^|_)(?:\w*(?:TOKEN|SECRET|PASSWORD|PASSWD)|(?:API)?KEY|PASS|PASSPHRASE|PAT|JWT|CREDENTIALS?|COOKIE)(?:_?\d+|_ID)?$/i;
/** Setting one of these changes what a server does, rather than letting it start. */
const SWITCH =
  /^(?:NODE|NPM|MCP_HARDEN|XDG|OTEL|DOTENV)_|(?:^|_)(?:DEBUG|VERBOSE|LOG|PROXY|TRANSPORT|SSE|STREAMABLE|PORT|MODE|ENABLED?|DISABLED?|USE|NO|SKIP|ALLOW(?:ED)?|ONLY|READONLY|MOCK|DRY|TEST|CI|SSL|TLS|CA|CERT|MAX|MIN|TIMEOUT|TOOLS|TOOLSETS)(?:_|$)/i;

const SETTINGS: readonly [name: RegExp, value: (password: string) => string][] = [
  [/(?:REDIS|VALKEY).*(?:URL|URI)$/, (password) => `redis://:${password}@${HOST}:6379`],
  [/(?:MYSQL|MARIA).*(?:URL|URI|DSN|STRING)$/, (password) => `mysql://drill:${password}@${HOST}:3306/drill`],
  [/MONGO.*(?:URL|URI|STRING)$/, () => `mongodb://${HOST}:27017/drill`],
  [
    /(?:^|_)(?:DATABASE|DB|POSTGRES\w*|PG)_(?:URL|URI|DSN)$|CONNECTION_STRING$/,
    (password) => `postgres://drill:${password}@${HOST}:5432/drill`,
  ],
  [/(?:^|_)WS_URL$/, () => `wss://${HOST}`],
  [/(?:URL|URI|ENDPOINT|BASE|UPSTREAM|ORIGIN|_API)$/, () => PLANTED_URL],
  [/(?:HOST|HOSTNAME|_DOMAIN)$/, () => HOST],
  [/EMAIL$/, () => `drill@${HOST}`],
  [/REGION$/, () => "us-east-1"],
  [/_(?:ID|SID)$/, () => "12345"],
  [
    /(?:USER|USERNAME|SUBDOMAIN|ORG|ORGANIZATION|ACCOUNT|TENANT|PROJECT|WORKSPACE|DATABASE|_DB|BUCKET)$/,
    () => "drill",
  ],
];

export const isSecretName = (name: string): boolean =>
  SECRET.test(name) && !/(?:^|_)(?:USE|NO|ENABLE|DISABLE|SSL|TLS|DOTENV)_/.test(name);
export const isSwitchName = (name: string): boolean => SWITCH.test(name) && !isSecretName(name);

/** Letters and digits only, so that it looks the same in a URL and in JSON. */
const secretFor = (name: string): string =>
  `drill${createHash("sha256").update(name).digest("hex").slice(0, 35)}`;

/** Nothing if the name does not tell what the value should look like. */
export function plantedValue(name: string): string | undefined {
  if (/PRIVATE_KEY$/.test(name)) {
    const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
    return privateKey.export({ type: "pkcs8", format: "pem" }).toString();
  }
  if (isSecretName(name)) return secretFor(name);
  return SETTINGS.find(([pattern]) => pattern.test(name))?.[1](secretFor(name));
}
