import { renameSync, writeFileSync } from "node:fs";
import path from "node:path";

/** Lets `require` give an entry's default export, with its type. Node loads the ES module behind it, so no code is shipped twice. */
export function writeCommonJsEntry(folder, name) {
  const module = JSON.stringify(`./${name}.js`);
  const type = `typeof import(${module}, { with: { "resolution-mode": "import" } }).default`;
  writeFileSync(path.join(folder, `${name}.cjs`), `module.exports = require(${module}).default;\n`);
  writeFileSync(path.join(folder, `${name}.d.cts`), `declare const entry: ${type};\nexport = entry;\n`);
}

/**
 * Unless told `--no-babel`, jscodeshift compiles all that a transform requires to CommonJS, which breaks ES modules.
 * It goes by extension, so behind a file that has none Node's own loader takes over.
 */
export function hideFromBabel(folder, name) {
  const entry = path.join(folder, `${name}.js`);
  renameSync(entry, path.join(folder, `${name}-module`));
  writeFileSync(entry, `export { default } from "./${name}-module";\n`);
}
