import { readdirSync } from "node:fs";
import { projectTop } from "./repository.ts";
import { dependsOn, packageOf } from "./manifest.ts";
import { foldersBetween } from "./paths.ts";

export interface Formatter {
  readonly name: "Prettier" | "Biome";
  /** The folder that it is set up in, and so is run from. */
  readonly folder: string;
}

/** The formatters that are set up for a folder, the nearest first. */
export function formattersOf(folder: string): Formatter[] {
  return foldersBetween(projectTop(folder), folder).reverse().flatMap(formattersIn);
}

function formattersIn(folder: string): Formatter[] {
  const names = readdirSync(folder);
  const manifest = names.includes("package.json") ? packageOf(folder).manifest : {};
  const found: Formatter[] = [];
  if (
    names.some((name) => /^\.prettier(?:rc|ignore)|^prettier\.config\./.test(name)) ||
    manifest.prettier !== undefined ||
    dependsOn(manifest, "prettier")
  ) {
    found.push({ name: "Prettier", folder });
  }
  if (names.some((name) => /^biome\.jsonc?$/.test(name)) || dependsOn(manifest, "@biomejs/biome")) {
    found.push({ name: "Biome", folder });
  }
  return found;
}
