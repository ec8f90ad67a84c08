import path from "node:path";

/** The way from a folder to a file, with forward slashes, as imports, ignore rules and reports spell it. */
export function relativePath(from: string, to: string): string {
  return path.relative(from, to).replaceAll(path.sep, "/");
}

/** True for the folder itself too. */
export function isInside(folder: string, target: string): boolean {
  const way = relativePath(folder, target);
  return way !== ".." && !way.startsWith("../") && !path.isAbsolute(way);
}

/** Every folder from `top` down to `bottom`, both included. */
export function foldersBetween(top: string, bottom: string): string[] {
  const parent = path.dirname(bottom);
  return bottom === top || parent === bottom ? [bottom] : [...foldersBetween(top, parent), bottom];
}
