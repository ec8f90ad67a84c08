import type { AffectedTest } from "../codemods/affected-tests.ts";
import colors from "../terminal/colors.ts";
import { count, shownPath, shownPlace } from "./wording.ts";

const EXPECTATIONS = {
  returned:
    "Expect isError: true on a failure. Its text stays in content[0], less any secret, and a block of advice may follow.",
  thrown: "Expect a wrapped handler to resolve to { isError: true, content } where it threw.",
  hidden: "Expect an error where a failure was answered as if it were a result.",
  session: "Expect 404 for an unknown session. A request with no session still gets 400.",
};

/** The tests that may assert a failure's old shape, under what they must now expect. */
export function testAdvice(tests: readonly AffectedTest[]): string[] {
  if (tests.length === 0) return [];
  const files = new Set(tests.map(({ path }) => path));
  return [
    colors.bold(colors.yellow(`Tests that may need updating (${count(files.size, "file")}):`)),
    ...Object.entries(EXPECTATIONS).flatMap(([kind, expectation]) => {
      const rows = tests
        .filter((test) => test.kind === kind)
        .map((test) => `    ${colors.cyan(shownPlace(test))}  exercises ${shownPath(test.source)}`);
      return rows.length > 0 ? [`  ${expectation}`, ...rows] : [];
    }),
  ];
}
