// The runtime's own troubles, which must never cost a call.
import { safely, textAt } from "../fields.ts";
import { shared } from "../shared.ts";
import { writeLine } from "./stderr.ts";

const givenWarnings = shared("warnings", () => new Set<string>());

/** Runs a step of the runtime's own. If that throws, the call goes on without it. */
export function guarded<Result>(step: () => Result): Result | undefined {
  try {
    return step();
  } catch (error) {
    // Not the message, which nothing has redacted.
    warnOnce(`skipped a step of its own, which threw ${safely(() => textAt(error, "name"))}.`);
    return undefined;
  }
}

/** Tells the operator, once, of a problem that the server can run with. */
export function warnOnce(problem: string): void {
  if (givenWarnings.has(problem)) return;
  givenWarnings.add(problem);
  safely(() => writeLine(`mcp-harden: ${problem}\n`));
}
