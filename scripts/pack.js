// npm warns of a tarball whose package.json has a `prepare` script, though only an install from git runs it.
// So the script goes by another name while the package is packed.
import { readFileSync, writeFileSync } from "node:fs";

const NAMES = ['"prepare":', '"prepare-from-git":'];
const [from, to] = process.argv[2] === "start" ? NAMES : NAMES.toReversed();

writeFileSync("package.json", readFileSync("package.json", "utf8").replace(from, to));
