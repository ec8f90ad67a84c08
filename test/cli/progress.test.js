import { afterEach, expect, test, vi } from "vitest";
import { withProgress } from "../../cli/progress.ts";

afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});

/** What the last line of stderr shows after each file, and at the end. */
function linesShown(isTTY, msPerFile) {
  let line = "";
  let now = 0;
  const stderr = { isTTY, cursorTo() {}, clearLine() {}, write: (text) => (line = text) };
  vi.stubEnv("TERM", "xterm");
  vi.spyOn(process, "stderr", "get").mockReturnValue(stderr);
  vi.spyOn(performance, "now").mockImplementation(() => now);
  const during = withProgress("Checking", (progress) =>
    [0, 1, 2].map((done) => {
      now = done * msPerFile;
      progress?.(done, 3);
      return line;
    }),
  );
  return [...during, line];
}

test("a long run in a terminal shows a count, and clears it", () => {
  expect(linesShown(true, 600)).toEqual(["", "Checking 2 of 3 files", "Checking 3 of 3 files", ""]);
});

test("a short run, or one that is piped, shows nothing", () => {
  expect(linesShown(true, 10)).toEqual(["", "", "", ""]);
  expect(linesShown(false, 600)).toEqual(["", "", "", ""]);
});
