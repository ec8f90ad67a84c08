import { FatalError } from "../failure/errors.ts";
import { readVariables } from "./environment.ts";
import { watchProcess } from "./uncaught.ts";

/** The value of an environment variable. Throws a `FatalError` that names it if it is unset or empty. */
export function requireEnv(name: string): string {
  const value = readVariables(name)[name];
  if (value) return value;
  watchProcess();
  throw new FatalError(`The environment variable ${name} is not set. Set it and start the server again.`);
}
