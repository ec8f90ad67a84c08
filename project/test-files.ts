import path from "node:path";
import { isCode, TEST_GLOBS } from "./file-kinds.ts";
import { tinyglobby } from "./late-libraries.ts";

const NOT_TESTS = ["**/{node_modules,dist,build,out,coverage,vendor,fixtures,__fixtures__,__mocks__}/**"];

/** The test files below some folders, absolute and sorted. */
export function testFilesIn(folders: readonly string[]): string[] {
  const options = { absolute: true, ignore: NOT_TESTS, followSymbolicLinks: false, expandDirectories: false };
  const files = [...new Set(folders)].flatMap((cwd) =>
    tinyglobby().globSync(TEST_GLOBS, { ...options, cwd }),
  );
  return [...new Set(files.filter(isCode).map((file) => path.resolve(file)))].sort();
}
