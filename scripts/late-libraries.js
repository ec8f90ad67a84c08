import { createRequire } from "node:module";

/** The libraries that project/late-libraries.ts requires, as entries of a CommonJS build. */
export const lateLibraries = Object.fromEntries(
  ["tinyglobby", "yaml"].map((name) => [name, createRequire(import.meta.url).resolve(name)]),
);

/** A bundler plugin that points that module at the files which the build makes of them. */
export const requireBuiltLibraries = {
  name: "require-built-libraries",
  transform: {
    filter: { id: /project[\\/]late-libraries\.ts$/ },
    handler: (code) => code.replace(/\brequire\("(\w+)"\)/g, 'require("./$1.cjs")'),
  },
};
