import type { Conditions, Frame } from "../protocol.ts";
import { report } from "./control.ts";
import { forgetCoverage } from "./coverage.ts";

/** How dependencies behave now. */
export let conditions: Conditions = {};
let hasFailed = false;

export function setConditions(next: Conditions): void {
  conditions = next;
  hasFailed = false;
}

/** Call this just before the server learns of a failure, so that coverage shows what it did about it. */
export function reportFailure(frames: readonly Frame[], isLogin = false): void {
  if (hasFailed) return;
  hasFailed = true;
  if (conditions.trace) forgetCoverage();
  report({ kind: "failed", frames, isLogin });
}
