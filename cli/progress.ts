import type { Progress } from "../project/scan.ts";

const QUIET_MS = 500;
const EVERY_MS = 100;

/** Runs a task, with a count of files on the terminal's last line once it has taken long enough to wonder. */
export function withProgress<T>(verb: string, task: (progress?: Progress) => T): T {
  const { stderr } = process;
  if (!stderr.isTTY || process.env.TERM === "dumb") return task();

  const show = (text: string): void => {
    stderr.cursorTo(0);
    stderr.write(text);
    stderr.clearLine(1);
  };
  let due = performance.now() + QUIET_MS;
  let shown = false;
  try {
    return task((done, total) => {
      if (performance.now() < due) return;
      due = performance.now() + EVERY_MS;
      shown = true;
      show(`${verb} ${done + 1} of ${total} files`);
    });
  } finally {
    if (shown) show("");
  }
}
