// Tells the drill where the server reads an unset variable, prints a secret, or dies.
import { report } from "./control.ts";
import { callerFrames, currentFrames, framesOfError } from "./frames.ts";

export function watchVariables(): void {
  const seen = new Set<string>();
  process.env = new Proxy(process.env, {
    get(variables, name) {
      const value: unknown = Reflect.get(variables, name);
      if (value === undefined && typeof name === "string" && !seen.has(name)) {
        seen.add(name);
        report({ kind: "unset", name, frames: callerFrames() });
      }
      return value;
    },
    set: (variables, name, value) => Reflect.set(variables, name, value),
  });
}

export function watchForSecrets(secrets: readonly string[]): void {
  const write = process.stderr.write.bind(process.stderr) as (...args: unknown[]) => boolean;
  process.stderr.write = (...args: unknown[]) => {
    const text = String(args[0]);
    if (secrets.some((secret) => text.includes(secret))) report({ kind: "leaked", frames: currentFrames() });
    return write(...args);
  };
}

export function watchForDeath(): void {
  process.on("uncaughtExceptionMonitor", (error) => report({ kind: "died", frames: framesOfError(error) }));
  process.on("exit", () => report({ kind: "died", frames: currentFrames() }));
  // A logger's exit listener throws when its worker does not answer, as none does here. That must not stop the exit.
  const { exit, reallyExit } = process as typeof process & { reallyExit(code: number): never };
  process.exit = (...args) => {
    try {
      return exit(...args);
    } finally {
      reallyExit(Number(process.exitCode ?? 0));
    }
  };
}
