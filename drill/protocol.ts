// What the drill and its preload, inside the server's process, say to each other: one JSON value a line.

export const CONTROL_FD = 3;
/** Names the only folder that the server may write to. */
export const SCRATCH_VARIABLE = "MCP_HARDEN_DRILL_SCRATCH";
/** tsx's own variable for a tsconfig.json other than the nearest. */
export const TSCONFIG_VARIABLE = "TSX_TSCONFIG_PATH";

export const FAULTS = ["refused", "reset", "hang", "500", "429", "401", "garbage", "spawn"] as const;
export type Fault = (typeof FAULTS)[number];

/** How dependencies behave. The fault `spawn` is tried both as `missing` and as `exit`. */
export interface Conditions {
  readonly fault?: Exclude<Fault, "spawn"> | "missing" | "exit";
  /** Fail token requests like any other, for a tool that sends nothing else. */
  readonly failTokens?: boolean;
  /** Let a client log in to Postgres or MySQL, so that the fault meets its query. */
  readonly allowLogins?: boolean;
  /** Record what runs after the failure. This doubles the cost of a call. */
  readonly trace?: boolean;
}

/** A place in a script as it ran. Lines and columns count from 1. */
export interface Frame {
  readonly file: string;
  readonly line: number;
  readonly column: number;
}

/** Start, end and how often it ran, for V8's blocks. A block comes after those that contain it. */
export type Blocks = readonly (readonly [start: number, end: number, count: number])[];
export type Coverage = Readonly<Record<string, Blocks>>;

/** The server runs only between an order and the next `paused`. */
export interface Order {
  readonly conditions?: Conditions;
  readonly secrets?: readonly string[];
  readonly stdin?: string;
  /** Breaks the connections that hang, and moves the clock on by this much in one step. */
  readonly skipMs?: number;
  /** Runs until the virtual clock has advanced by this much. */
  readonly runMs?: number;
  /** Pauses sooner: once there is more on stdout, or once no connection hangs. */
  readonly until?: "output" | "settled";
  readonly coverage?: boolean;
}

export type Report =
  | { readonly kind: "contained" }
  | { readonly kind: "paused"; readonly now: number }
  /** What ran since the first failure under the present conditions. */
  | { readonly kind: "coverage"; readonly coverage: Coverage }
  /** The server turned to a dependency. */
  | { readonly kind: "touched" }
  /** The dependency failed, as the conditions ask. */
  | { readonly kind: "failed"; readonly frames: readonly Frame[]; readonly isLogin: boolean }
  /** The dependency gave a made-up answer. */
  | { readonly kind: "answered"; readonly isToken?: boolean; readonly isProgram?: boolean }
  | { readonly kind: "blocked"; readonly what: string }
  | { readonly kind: "listened" }
  /** The server read a variable that is not set. There are no frames if Node itself read it. */
  | { readonly kind: "unset"; readonly name: string; readonly frames: readonly Frame[] }
  | { readonly kind: "leaked"; readonly frames: readonly Frame[] }
  | { readonly kind: "died"; readonly frames: readonly Frame[] };
