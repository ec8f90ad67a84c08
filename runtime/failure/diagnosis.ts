import type { Fields } from "../fields.ts";
import type { ErrorKind, ParamProblem } from "../log/events.ts";

/** An error reply. An alias, because an interface would not fit the SDK's index signature. */
export type Failure = { content: { type: "text"; text: string }[]; isError: true };

/** Why a call failed. */
export interface Diagnosis {
  kind: ErrorKind;
  /** For the log. */
  message: string;
  /** What the model may read of the error itself. Empty for a bug. */
  shown: string;
  /** Whether the error's own fields gave the kind. If not, the call's requests may know better. */
  certain?: boolean;
  name?: string | undefined;
  code?: string | number | undefined;
  status?: number | undefined;
  cause?: string | undefined;
  params?: ParamProblem[] | undefined;
  /** The error that decided the kind: the thrown one, or one of its causes. */
  source?: Fields | undefined;
  /** How long the service asked to be left alone. */
  waitMs?: number | undefined;
}

/** For a failure that has no error behind it. */
export function diagnosisOf(kind: ErrorKind, message: string, shown = ""): Diagnosis {
  return { kind, message, shown };
}
