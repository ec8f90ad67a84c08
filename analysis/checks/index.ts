import type { Check } from "../check.ts";
import { noFragileEntryCheck } from "./no-fragile-entry-check.ts";
import { noStdoutLogging } from "./no-stdout-logging.ts";
import { noSwallowedStartup } from "./no-swallowed-startup.ts";
import { requireIsError } from "./require-is-error.ts";
import { requireReconnect } from "./require-reconnect.ts";
import { requireRecovery } from "./require-recovery.ts";

export const checks: readonly Check[] = [
  requireRecovery,
  requireIsError,
  noSwallowedStartup,
  requireReconnect,
  noStdoutLogging,
  noFragileEntryCheck,
];
