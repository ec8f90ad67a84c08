// Runs a bundled server from V8's cache of its compiled code, which its first run writes.

const fs = require("node:fs");
const { createRequire } = require("node:module");
const path = require("node:path");
const { Script } = require("node:vm");

const filename = process.argv[2];
const cache = `${filename}.cache`;
const cachedData = fs.existsSync(cache) ? fs.readFileSync(cache) : undefined;
const source = `(function (exports, require, __filename, __dirname) {${fs.readFileSync(filename, "utf8")}\n})`;
const script = new Script(source, { filename, cachedData });
script.runInThisContext()({}, createRequire(filename), filename, path.dirname(filename));

if (!cachedData) {
  fs.writeFileSync(`${cache}.${process.pid}`, script.createCachedData());
  fs.renameSync(`${cache}.${process.pid}`, cache);
}
