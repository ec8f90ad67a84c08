// How each driver's clients are made, and what a dropped connection does to them.

export interface ClientShape {
  readonly label: string;
  readonly module: RegExp;
  /** The path of the class or function that makes a client. See `External`. */
  readonly callee: RegExp;
  /** A dependency whose older major versions are a different library. */
  readonly since?: readonly [dependency: string, major: number];
  /** An `error` event that nobody listens for is thrown. */
  readonly crashes: boolean;
  /**
   * `never`: one connection. `pool`: always, though pg's has no listener on a connection that is checked out.
   * `strategy`: until the option at `strategy` gives up. `once connected`: unless the first connect failed.
   */
  readonly heals: "never" | "pool" | "strategy" | "once connected";
  readonly strategy?: readonly string[];
  /** The expression gives a promise of the client. */
  readonly isAsync?: boolean;
  /** Methods that return, or resolve to, the client. */
  readonly chains: RegExp;
  /** Methods whose result keeps using the client. */
  readonly handles?: RegExp;
  /** Members whose use leaves something behind in one connection. */
  readonly stateful?: RegExp;
  /** Options that a second client could not use. */
  readonly singleUse?: readonly string[];
  readonly speaksSql?: boolean;
  /** Without a callback, these methods return a stream, which cannot wait for a reconnect. */
  readonly streams?: RegExp;
  /** Its messages cannot be read here, so any of them, such as a login, may have left state. */
  readonly hasOwnProtocol?: boolean;
  /** Methods whose result dies with the connection, such as a browser's page. */
  readonly lends?: RegExp;
  /** The event that announces a usable connection. Its listeners run again for each new one. */
  readonly opened?: RegExp;
  /** The runtime has no driver for it, so it is only reported. */
  readonly unwired?: boolean;
}

const LISTENS = /^(?:on|once|addListener)$/;
const LISTENS_OR_CONNECTS = /^(?:on|once|addListener|connect)$/;

const BROWSER_MODULES = /^(?:(?:playwright|puppeteer)(?:-core|-extra)?|@playwright\/test|patchright)$/;

const mysql = {
  label: "mysql2 connection",
  callee: /^createConnection$/,
  heals: "never",
  stateful: /^(?:changeUser|prepare|connection|config|stream)$/,
  singleUse: ["stream"],
  speaksSql: true,
} as const;

const mongodb = {
  label: "MongoClient",
  module: /^mongodb$/,
  crashes: false,
  heals: "once connected",
  handles: /^(?:db|collection)$/,
  chains: LISTENS_OR_CONNECTS,
} as const;

export const CLIENT_SHAPES: readonly ClientShape[] = [
  {
    label: "pg.Client",
    module: /^pg$/,
    callee: /^Client$/,
    crashes: true,
    heals: "never",
    chains: LISTENS_OR_CONNECTS,
    stateful: /^connection$/,
    singleUse: ["stream", "connection"],
    speaksSql: true,
  },
  {
    label: "pg.Pool",
    module: /^pg(?:-pool)?$/,
    callee: /^(?:Pool)?$/,
    crashes: true,
    heals: "pool",
    chains: LISTENS,
  },
  {
    label: "mysql2 pool",
    module: /^mysql2(?:\/promise(?:\.js)?)?$/,
    callee: /^createPool$/,
    crashes: false,
    heals: "pool",
    chains: /^(?:on|once|addListener|promise)$/,
  },
  {
    ...mysql,
    module: /^mysql2$/,
    crashes: true,
    chains: /^(?:on|once|addListener|promise)$/,
    streams: /^(?:query|execute)$/,
  },
  { ...mysql, module: /^mysql2\/promise(?:\.js)?$/, crashes: false, isAsync: true, chains: LISTENS },
  {
    label: "Redis client",
    module: /^(?:redis|@redis\/client)$/,
    callee: /^createClient$/,
    since: ["redis", 4],
    crashes: true,
    heals: "strategy",
    strategy: ["socket", "reconnectStrategy"],
    chains: LISTENS_OR_CONNECTS,
    // The driver repeats SELECT and subscriptions by itself.
    stateful: /^(?:auth|hello|readonly|clientTracking)$/i,
    singleUse: ["legacyMode"],
  },
  {
    label: "ioredis client",
    module: /^ioredis$/,
    callee: /^(?:Redis)?$/,
    crashes: false,
    heals: "strategy",
    strategy: ["retryStrategy"],
    chains: LISTENS,
    stateful: /^(?:auth|hello)$/,
  },
  { ...mongodb, callee: /^MongoClient$/ },
  { ...mongodb, callee: /^MongoClient\.connect$/, isAsync: true },
  {
    label: "WebSocket",
    module: /^ws$/,
    callee: /^(?:WebSocket)?$/,
    crashes: true,
    heals: "never",
    chains: LISTENS,
    hasOwnProtocol: true,
  },
  {
    label: "browser",
    module: BROWSER_MODULES,
    callee: /^(?:(?:chromium|firefox|webkit)\.)?(?:launch|connect|connectOverCDP)$/,
    crashes: false,
    heals: "never",
    isAsync: true,
    chains: LISTENS,
    lends: /^(?:new[A-Z]|create[A-Z]|pages$|contexts$|defaultBrowserContext$)/,
    singleUse: ["transport"],
  },
  {
    label: "IMAP client",
    module: /^imapflow$/,
    callee: /^ImapFlow$/,
    crashes: true,
    heals: "never",
    chains: LISTENS,
    stateful: /^(?:mailboxOpen|idle)$/,
  },
  {
    label: "SSH client",
    module: /^ssh2$/,
    callee: /^Client$/,
    crashes: true,
    heals: "never",
    chains: LISTENS_OR_CONNECTS,
    stateful: /forwardIn/,
    lends: /^(?:sftp|shell|subsys)$/,
    opened: /^ready$/,
    singleUse: ["sock"],
  },
  unwired("browser context", BROWSER_MODULES, /\.launchPersistentContext$/),
  unwired("DevTools connection", /^chrome-remote-interface$/, /^$/),
  unwired("AMQP connection", /^amqplib$/, /^connect$/),
  unwired("MySQL connection", /^(?:mysql|mariadb)$/, /^createConnection$/),
  unwired("SQL Server connection", /^tedious$/, /^Connection$/),
  unwired("Oracle connection", /^oracledb$/, /^getConnection$/),
  unwired("IMAP connection", /^(?:node-)?imap(?:-simple)?$/, /^(?:connect)?$/),
  unwired("SSH connection", /^(?:node-ssh|ssh2-sftp-client)$/, /^(?:NodeSSH)?$/),
  unwired("FTP connection", /^basic-ftp$/, /^Client$/),
  unwired("socket", /^(?:node:)?(?:net|tls)$/, /^(?:connect|createConnection|Socket)$/),
];

function unwired(label: string, module: RegExp, callee: RegExp): ClientShape {
  return { label, module, callee, crashes: false, heals: "never", chains: LISTENS, unwired: true };
}

export const CLOSES = /^(?:end|close|destroy|quit|QUIT|disconnect|terminate|logout|dispose)$/;
export const ADDS_LISTENER = /^(?:on|once|addListener|prependListener|addEventListener)$/;
