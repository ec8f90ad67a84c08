// What the runtime itself tells the model about a failure.
import { isReadOnly, type Call } from "../call/call.ts";
import type { Diagnosis } from "../failure/diagnosis.ts";
import { dig } from "../fields.ts";
import { mayHaveWritten } from "../upstream/findings.ts";

/** Empty where the author's own words say all that is known. */
export function adviceFor(call: Call, diagnosis: Diagnosis, authorSpoke: boolean): string {
  const { kind } = diagnosis;
  const isOutage = kind === "connection" || kind === "timeout";
  const isUnexplained = kind === "fatal" || (kind === "internal" && !authorSpoke);
  // Not every write can be seen, so a call that was cut short always gets the warning.
  const mayHaveRun = isOutage || isUnexplained || call.attempts > 1 || mayHaveWritten(call);
  const wait = diagnosis.waitMs && `${Math.ceil(diagnosis.waitMs / 1000)} s`;
  const sentences = [
    ...new Set(call.lostState?.map(({ message }) => message)),
    kind === "internal" && authorSpoke ? "" : describeFailure(call, diagnosis),
    (kind === "rate_limit" || (isOutage && wait)) && `Wait ${wait || "a while"} before trying again.`,
    mayHaveRun &&
      call.attempts > 0 &&
      !isReadOnly(call) &&
      "If this call makes a change, it may have been made: check before repeating it.",
    (kind === "rejected" || kind === "internal") && omittedArguments(call),
    isUnexplained && logReference(call),
  ];
  return sentences.filter(Boolean).join(" ");
}

export function logReference(call: Call): string {
  return `The server's log has the details, under the id ${call.id}.`;
}

function describeFailure(call: Call, { kind, status, code, params = [] }: Diagnosis): string {
  const label = status ? ` (HTTP ${status})` : /^E[A-Z_]{3,20}$/.test(`${code}`) ? ` (${code})` : "";
  const tries = call.attempts > 1 ? `, in ${call.attempts} attempts` : "";
  switch (kind) {
    case "connection":
      return `A request to a service that the tool uses failed${label}${tries}.`;
    case "timeout":
      return `The tool, or a request that it made, timed out${label}${tries}.`;
    case "rate_limit":
      return "A service that the tool uses hit its rate limit.";
    case "auth":
      return `A service refused the server's credential${label}. Repeating the call will not help: the credential needs renewing.`;
    case "internal":
      return "The tool failed with an internal error.";
    case "fatal":
      return "The server is stopping after a fatal error, and must be restarted.";
    default: {
      const lines = params.map(
        ({ path, expected, received, suggestion }) =>
          `\n- \`${path}\`: expected ${expected}, got ${received}.${suggestion ? ` Did you mean \`${suggestion}\`?` : ""}`,
      );
      return lines.length > 0 ? `Invalid arguments:${lines.join("")}` : "";
    }
  }
}

/** A schema that requires nothing does not tell the model that one of its arguments is needed. */
function omittedArguments({ args, definition }: Call): string {
  const names = Object.keys(dig(definition, "inputSchema", "properties") ?? {});
  const isBare = names.length > 0 && Object.keys(args ?? {}).length === 0;
  return isBare ? `This call had no arguments. The tool takes \`${names.join("`, `")}\`.` : "";
}
