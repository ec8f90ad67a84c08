import type { ToolName } from "../tool-stats.ts";

/** Something in a log that a person should look at. */
export interface Finding extends ToolName {
  type:
    | "fatal"
    | "failing_since"
    | "failing_host"
    | "daily_window"
    | "outage"
    | "hidden_failures"
    | "never_ended"
    | "internal_error"
    | "stray_error"
    | "parameter"
    | "large_result"
    | "dropped";
  /** A sentence without its subject, which is the tool or else the server. */
  predicate: string;
  /** The sentence's figures, for `--json`. */
  evidence: Record<string, string | string[] | number | undefined>;
}

export function isoTime(time: number): string {
  return new Date(time).toISOString();
}
