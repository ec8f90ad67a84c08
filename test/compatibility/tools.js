import path from "node:path";

/** A file of one of the large tools that `npm run test:compatibility` installs beside these tests. */
export function toolPath(file) {
  return path.join(import.meta.dirname, "node_modules", file);
}
