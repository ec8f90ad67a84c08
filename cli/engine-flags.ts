const MANY_FILES = 100;

/** Has V8 spend less on compiling, where a run is long enough for that to count. */
export function tuneEngineFor(files: number): void {
  if (files <= MANY_FILES) return;
  const { setFlagsFromString } = process.getBuiltinModule("node:v8");
  // A run is too short to repay optimising any but its hottest code. The flag was renamed after Node 20.
  const isNode20 = process.versions.node.startsWith("20.");
  setFlagsFromString(isNode20 ? "--interrupt-budget=400000" : "--invocation-count-for-turbofan=20000");
  // Code that sees every type of node is compiled again and again, and inlining costs more than it saves.
  setFlagsFromString("--no-turbo-inlining");
}
