// The server's environment. It gets none of the user's variables: the drill watches which ones its code
// reads, and makes them up.
import { reportsOf } from "./client.ts";
import type { Launch } from "./launcher.ts";
import { isSecretName, isSwitchName, PLANTED_URL, plantedValue } from "./planted-values.ts";
import type { Frame, Report } from "./protocol.ts";
import { hideSecrets, secretsIn, secretsInArguments, type Secret } from "./secrets.ts";
import type { Sources } from "./sources.ts";

const VARIABLE_NAME = /\b[A-Z][A-Z\d]*(?:_[A-Z\d]+)*\b/g;

export class Variables {
  readonly #given: Readonly<Record<string, string>>;
  readonly #argumentSecrets: readonly Secret[];
  readonly #sources: Sources;
  readonly #planted = new Map<string, string>();
  /** Made-up variables that kept the server from starting, and so are not set again. */
  readonly #withdrawn = new Set<string>();
  /** Variables that were read while unset, each with whether the server's own code has no default for it. */
  readonly #unset = new Map<string, boolean>();
  #guesses = true;

  constructor({ variables, args }: Launch, sources: Sources) {
    this.#given = variables;
    this.#argumentSecrets = secretsInArguments(args);
    this.#sources = sources;
  }

  get values(): Record<string, string> {
    return { ...Object.fromEntries(this.#planted), ...this.#given };
  }

  get plantedNames(): string[] {
    return [...this.#planted.keys()].sort();
  }

  get secrets(): Secret[] {
    return secretsIn(this.values);
  }

  /** Makes the server's text fit to print. */
  hide(text: string): string {
    return hideSecrets(text, [...this.secrets, ...this.#argumentSecrets]);
  }

  /**
   * Plants what the reports show to be wanted, and says whether there was any. A `complaint` is what the
   * server said when it failed to start, or when a tool got nowhere.
   */
  learn(reports: readonly Report[], complaint?: string): boolean {
    const before = this.#planted.size;
    for (const { name, frames } of reportsOf(reports, "unset")) {
      if (!/^[A-Z][A-Z\d_]+$/.test(name) || this.#unset.has(name)) continue;
      const isOwn = frames[0] !== undefined && this.#sources.placeOf(frames[0]) !== undefined;
      // A name that is not in the source was built, as in env[`TOOL_${name}`]. Those are optional overrides.
      const isComputed =
        isOwn && !frames.some(({ file }) => this.#sources.scriptAt(file)?.text.includes(name));
      const isNeeded = isOwn && !isComputed && !this.#hasDefault(name, frames[0] as Frame);
      this.#unset.set(name, isNeeded);
      const isLikely = (isSecretName(name) && !isComputed) || (isNeeded && !isSwitchName(name));
      if (isLikely && this.#guesses) this.#plant(name, plantedValue(name));
    }
    if (this.#planted.size === before && complaint !== undefined) this.#plantNamedIn(complaint);
    if (this.#planted.size === before && /undefined|invalid url/i.test(complaint ?? "")) {
      for (const name of this.#neededNames())
        this.#plant(name, /url/i.test(complaint ?? "") ? PLANTED_URL : undefined);
    }
    return this.#planted.size > before;
  }

  /** Takes back a planted variable that a server which does not start complains of. */
  withdraw(complaint: string): boolean {
    const name = this.#namesIn(complaint).findLast((named) => this.#planted.has(named));
    if (name === undefined) return false;
    this.#withdrawn.add(name);
    return this.#planted.delete(name);
  }

  /** The last resort: takes everything back, and from now on plants only what the server asks for. */
  stopGuessing(): boolean {
    if (!this.#guesses || this.#planted.size === 0) return false;
    this.#guesses = false;
    this.#planted.clear();
    return true;
  }

  advice(): string | undefined {
    const names = new Set([...this.#withdrawn, ...this.#planted.keys(), ...this.#neededNames()]);
    if (names.size === 0) return undefined;
    return `It reads ${[...names].join(", ")}. If one needs a certain form, give it with --env NAME=value.`;
  }

  #namesIn(complaint: string): string[] {
    return complaint.match(VARIABLE_NAME) ?? [];
  }

  #plantNamedIn(complaint: string): void {
    const named = this.#namesIn(complaint).filter((name) => !/^(?:NODE|MCP_HARDEN|ERR)_/.test(name));
    const before = this.#planted.size;
    for (const name of named.filter((one) => this.#unset.has(one))) {
      const fallback = /\burl\b/i.test(complaint) ? PLANTED_URL : "drill";
      if (!isSwitchName(name)) this.#plant(name, plantedValue(name) ?? fallback);
      else if (this.#unset.get(name) && name.endsWith("_PORT")) this.#plant(name, "1234");
    }
    if (this.#planted.size > before) return;
    // A name that was never read may have been looked up in a copy of the environment.
    for (const name of named)
      if (name.includes("_") && !isSwitchName(name)) this.#plant(name, plantedValue(name));
  }

  #neededNames(): string[] {
    return [...this.#unset].flatMap(([name, isNeeded]) => (isNeeded && !isSwitchName(name) ? [name] : []));
  }

  #plant(name: string, value: string | undefined): void {
    if (value === undefined || name in this.values || this.#withdrawn.has(name)) return;
    this.#planted.set(name, value);
  }

  /** Whether the read is followed by a real default, as in `|| "eu"`, or by a comparison. */
  #hasDefault(name: string, frame: Frame): boolean {
    const pattern = new RegExp(
      `^.{0,20}${name}["'\\]]*\\s*(?:(?:\\|\\||\\?\\?)\\s*(?:["'\`][^"'\`]|\\d|DEFAULT)|[=!]==?\\s*["'])`,
      "s",
    );
    return pattern.test(this.#sources.textFrom(frame, name.length + 60));
  }
}
