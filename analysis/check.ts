import type { SourceFile, SourceText } from "./source-file.ts";

/** What stands before a check's name in a rule's id. */
export const RULE_PREFIX = "mcp-harden/";

export type Range = readonly [start: number, end: number];

/** Replaces a range of the text. An empty range inserts. */
export interface Edit {
  readonly range: Range;
  readonly text: string;
}

export type RuntimeName = "failure" | "fatal" | "harden" | "hardenServer" | "reconnecting";

export interface Fix {
  readonly edits: readonly Edit[];
  /** The runtime exports that the edits call. The import is added once per file, by `editsFor`. */
  readonly imports: readonly RuntimeName[];
}

export interface Finding<MessageId extends string = string> {
  readonly range: Range;
  readonly messageId: MessageId;
  /** Fills the message's `{{placeholders}}`. */
  readonly data?: Readonly<Record<string, string>>;
  /** Certainly right, so it is applied without asking. */
  readonly fix?: Fix;
  /** Probably right, so a person decides. */
  readonly suggestion?: Fix & { readonly messageId: MessageId };
}

export interface CheckOptions {
  /** Wants the wrapper on every handler and server, as the migration does. */
  readonly strict: boolean;
  /** Names of a team's own functions that stand in for `harden`. */
  readonly wrappers: readonly string[];
}

/** One rule, free of ESLint and of the disk. */
export interface Check<MessageId extends string = string> {
  /** The rule's name, without the plugin's prefix. */
  readonly name: string;
  readonly description: string;
  readonly messages: Readonly<Record<MessageId, string>>;
  /** A quick look at the text. False promises that `run` finds nothing, so the file need not be parsed. */
  mayApply(file: SourceText): boolean;
  run(file: SourceFile, options: CheckOptions): Finding<MessageId>[];
}
