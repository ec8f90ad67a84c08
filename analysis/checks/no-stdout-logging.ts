import type { Check, Finding } from "../check.ts";
import { isPartOf, servingAt } from "../stdout/serving.ts";
import { stdioProgramOf, type StdioProgram } from "../stdout/stdio-program.ts";
import { mayWrite, writesIn, type Write } from "../stdout/writes.ts";
import { rangeOf, textOf } from "../syntax/tree.ts";

type MessageId = "print" | "banner" | "logger" | "child" | "keepOff";

export const noStdoutLogging: Check<MessageId> = {
  name: "no-stdout-logging",
  description: "Disallow writes to stdout in a stdio server",
  messages: {
    print:
      "{{callee}} writes to stdout, which carries the protocol in a stdio server: the client gets a parse error or loses a reply. Write to stderr.",
    banner:
      "This version of dotenv prints a banner to stdout, which the client of a stdio server reads as a broken message. Pass { quiet: true }.",
    logger:
      "This logger writes to stdout, which carries the protocol in a stdio server. Send it to stderr: pino.destination(2), or winston's stderrLevels.",
    child:
      "This child process shares stdout, which carries the protocol in a stdio server: what it prints destroys the next reply. Give it stderr as its stdout.",
    keepOff: "Keep this off stdout.",
  },
  mayApply: (file) => mayWrite(file) && !!stdioProgramOf(file),
  run(file) {
    const program = stdioProgramOf(file);
    const writes = writesIn(file);
    if (!program || writes.length === 0 || !isPartOf(file, program)) return [];
    return writes.flatMap((write) => checkWrite(write, program) ?? []);
  },
};

function checkWrite(
  { kind, call, place = call, edits, mayBeMessage }: Write,
  program: StdioProgram,
): Finding<MessageId> | undefined {
  // pino writes to the file descriptor, past any redirect, and dotenv often runs before one.
  if (kind === "print" && program.redirects) return undefined;
  // No mode needs the banner, so it makes no difference which of them loads dotenv.
  const serving = kind === "banner" ? "start" : servingAt(place, program);
  if (!serving) return undefined;
  const finding = { range: rangeOf(call.callee), messageId: kind, data: { callee: textOf(call.callee) } };
  if (!edits) return finding;
  const isCertain = !mayBeMessage && (serving === "start" || (serving === "tool" && !program.hasOtherModes));
  const fix = { edits, imports: [] };
  return isCertain ? { ...finding, fix } : { ...finding, suggestion: { ...fix, messageId: "keepOff" } };
}
