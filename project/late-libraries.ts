// Large libraries that most runs of `check` never use. `import()` would make every caller asynchronous, so they are
// required, and the build gives each a file of its own: see scripts/late-libraries.js.
import { createRequire } from "node:module";
import type * as Tinyglobby from "tinyglobby";
import type * as Yaml from "yaml";

const require = createRequire(import.meta.url);

export const tinyglobby = (): typeof Tinyglobby => require("tinyglobby");
export const yaml = (): typeof Yaml => require("yaml");
