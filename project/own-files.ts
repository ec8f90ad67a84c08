import { createRequire } from "node:module";
import path from "node:path";

/** A file that is installed with mcp-harden, by its path in the package. */
export function ownFile(name: string): string {
  return path.join(createRequire(import.meta.url).resolve("mcp-harden/package.json"), "..", name);
}
