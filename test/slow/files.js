/** Tests that start many processes or other people's tools, or that need much data. `npm run test:slow` runs them, and `npm test` does not. */
export const SLOW_FILES = [
  "test/cli/formatting.test.js",
  "test/cli/upgrade.test.js",
  "test/logs/command.test.js",
  "test/logs/findings.test.js",
  "test/migration/project-tools.test.js",
  "test/migration/reference-servers.test.js",
  "test/runtime/broken-host.test.js",
  "test/runtime/faults.test.js",
  "test/runtime/process.test.js",
  "test/runtime/stderr.test.js",
];
