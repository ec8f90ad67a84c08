import { expect, test } from "vitest";
import { hideSecrets, secretsIn } from "../../drill/secrets.ts";

test.each([
  ["JIRA_PROJECT_KEY", "PLATFORM"],
  ["GOOGLE_APPLICATION_CREDENTIALS", "account"],
  ["SSH_KEY", "/etc/keys/deploy.pem"],
  ["PGPASSWORD", "password"],
  ["DATABASE_URL", "postgres://postgres:postgres@localhost/app"],
])("an error may quote %s=%s without leaking anything", (name, value) => {
  expect(secretsIn({ [name]: value })).toEqual([]);
});

test("a secret is found as it is, in JSON and in a URL", () => {
  const secret = 'a/b+c"d==';
  const text = `${secret} ${JSON.stringify(secret)} ?key=${encodeURIComponent(secret)}`;
  expect(hideSecrets(text, secretsIn({ API_KEY: `${secret}\n` }))).toBe(
    '<API_KEY> "<API_KEY>" ?key=<API_KEY>',
  );
});
