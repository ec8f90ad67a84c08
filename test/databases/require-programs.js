import { missingPrograms } from "../support/databases.js";

export function setup() {
  const missing = missingPrograms();
  if (missing.length === 0) return;
  throw new Error(
    `The database tests need ${missing.join(", ")} on PATH. To install all of them:\n` +
      `  micromamba create -y -p /tmp/databases -c conda-forge postgresql mysql-server redis-server mongodb\n` +
      `  export PATH="/tmp/databases/bin:$PATH"`,
  );
}
