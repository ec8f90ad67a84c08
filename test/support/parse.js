import { createHost } from "../../project/host.ts";

/** Parses a text as the only file of a run. */
export function parseAs(path, text) {
  const host = createHost();
  return host.parse({ path, text, host });
}
