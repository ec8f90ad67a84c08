import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { expect } from "vitest";
import { applyEdits, checks, editsFor, findingsOf, isCommonJs, positionOf } from "../../analysis/index.ts";
import { parseAs } from "./parse.js";

/**
 * Runs one check on `code`, saved as `name` in a temporary project that also holds `files`.
 * Each finding reads "line messageId", then "fix" or "suggestion" if it has one. `output` has the fixes
 * applied and `suggested` the suggestions too. Every output must parse and need no further fix.
 */
export function runCheck(
  ruleName,
  code,
  { name = "server.ts", files = {}, strict = true, wrappers = [] } = {},
) {
  const check = checks.find((candidate) => candidate.name === ruleName);
  const root = realpathSync(mkdtempSync(path.join(tmpdir(), "mcp-harden-check-")));
  try {
    for (const [file, text] of Object.entries({ "package.json": "{}", ...files, [name]: code })) {
      mkdirSync(path.dirname(path.join(root, file)), { recursive: true });
      writeFileSync(path.join(root, file), typeof text === "string" ? text : JSON.stringify(text));
    }
    const analyse = (text) => {
      const file = parseAs(path.join(root, name), text);
      const found = findingsOf([check], file, () => ({ strict, wrappers }));
      return { file, findings: found.map(({ finding }) => finding) };
    };
    const { file, findings } = analyse(code);
    const commonjs = !!isCommonJs(file);
    const apply = (pick) => {
      const runtime = { specifier: commonjs ? "./mcp-harden.cjs" : "./mcp-harden.js", commonjs };
      const text = applyEdits(code, editsFor(file, findings.map(pick).filter(Boolean), runtime));
      expect(analyse(text).findings.filter(({ fix }) => fix)).toEqual([]);
      return text;
    };
    return {
      findings: findings.map(({ range, messageId, fix, suggestion }) =>
        [positionOf(file, range[0]).line, messageId, fix && "fix", suggestion && "suggestion"]
          .filter(Boolean)
          .join(" "),
      ),
      output: apply(({ fix }) => fix),
      suggested: apply(({ fix, suggestion }) => fix ?? suggestion),
    };
  } finally {
    rmSync(root, { recursive: true });
  }
}

/** "fix", "suggestion", "report" or "nothing", for a snippet that has one finding at most. */
export function outcomeOf(ruleName, code, options) {
  const { findings } = runCheck(ruleName, code, options);
  expect(findings.length).toBeLessThan(2);
  return findings[0] ? (findings[0].split(" ")[2] ?? "report") : "nothing";
}
