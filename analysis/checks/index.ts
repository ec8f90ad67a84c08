import type { Check } from "../check.ts";
import { noCachedRejection } from "./no-cached-rejection.ts";
import { noErrorAsContents } from "./no-error-as-contents.ts";
import { noFragileEntryCheck } from "./no-fragile-entry-check.ts";
import { noSharedServer } from "./no-shared-server.ts";
import { noStdoutLogging } from "./no-stdout-logging.ts";
import { noSwallowedFailure } from "./no-swallowed-failure.ts";
import { noSwallowedStartup } from "./no-swallowed-startup.ts";
import { requireIsError } from "./require-is-error.ts";
import { requireReconnect } from "./require-reconnect.ts";
import { requireRecovery } from "./require-recovery.ts";
import { requireSession404 } from "./require-session-404.ts";
import { requireSpawnListener } from "./require-spawn-listener.ts";

export const checks: readonly Check[] = [
  requireRecovery,
  requireIsError,
  noSwallowedFailure,
  noErrorAsContents,
  noSwallowedStartup,
  requireReconnect,
  noCachedRejection,
  noStdoutLogging,
  noFragileEntryCheck,
  requireSpawnListener,
  noSharedServer,
  requireSession404,
];
