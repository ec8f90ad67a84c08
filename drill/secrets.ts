// Which values count as leaked when a server shows them, and what the drill keeps out of its own output.
import { redactText } from "../runtime/log/redact.ts";
import { quotedForms } from "../runtime/log/secrets.ts";
import { isSecretName } from "./planted-values.ts";

export interface Secret {
  readonly name: string;
  readonly value: string;
}

/** Named like secrets, but they hold the name of a record or a file, which an error may rightly quote. */
const HARMLESS_NAME = /(?:(?:PARTITION|SORT|CACHE|SPACE|PROJECT|PUBLIC)_KEY|_ID|APPLICATION_CREDENTIALS)$/i;
/** Short values and these placeholders turn up in ordinary text by chance. */
const COMMON_VALUE = /^(?:.{0,5}|password|postgres|secret|example|sample)$/;
const FILE_PATH = /^(?:[~.]{0,2}\/|[A-Z]:\\).*\.\w+$/;

/** One entry for each form in which an error may quote a secret: plain, in JSON or in a URL. */
export function secretsIn(variables: Readonly<Record<string, string>>): Secret[] {
  return Object.entries(variables).flatMap(([name, whole]) => {
    // A PEM key is recognised by its second line, as every such key has the same first one.
    const [firstLine = "", secondLine] = whole.trim().split(/\r?\n/);
    const isSecret = isSecretName(name) && !HARMLESS_NAME.test(name) && !FILE_PATH.test(whole);
    const secret = isSecret ? (secondLine ?? firstLine) : (/:\/\/[^/@:]*:([^/@]+)@/.exec(whole)?.[1] ?? "");
    return COMMON_VALUE.test(secret) ? [] : quotedForms(secret).map((value) => ({ name, value }));
  });
}

/** The secrets in a command line such as `--api-key abc` or `--api-key=abc`. */
export function secretsInArguments(args: readonly string[]): Secret[] {
  const options = args.join("\n").matchAll(/^--([\w-]+)[=\n](?!--)(.+)/gm);
  return [...options].flatMap(([, name = "", value = ""]) =>
    secretsIn({ [name.replaceAll("-", "_")]: value }),
  );
}

/**
 * Puts each known secret's name in its place. The text around them is redacted as the call log is,
 * because the server may have read a real secret from a file of its own.
 */
export function hideSecrets(text: string, [secret, ...others]: readonly Secret[]): string {
  if (!secret) return redactText(text, { rules: [], valuesIn: () => [] });
  return text
    .split(secret.value)
    .map((part) => hideSecrets(part, others))
    .join(`<${secret.name}>`);
}
