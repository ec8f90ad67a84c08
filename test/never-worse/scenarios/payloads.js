const TEXTS = [
  "The form has no Submit button.",
  "See www.postgresql.org for the syntax.",
  "Line 4: const token = await nextToken()",
  "Rotate the key: ask an admin for a new password.",
  'The page said "connect ECONNREFUSED 10.0.0.7:5432".',
  "TypeError: rows.map is not a function\n    at render (/app/table.js:12:9)",
  "保存できません 🙂",
  JSON.stringify({ status: 503, url: "https://api.example.com/v1/rows?page=2", retryIn: 30 }),
  Array.from({ length: 300 }, (_, row) => `Row ${row}: the date is not in the calendar.`).join("\n"),
];

const BLOCKS = [
  { type: "image", data: "R0lGODlhAQABAAAAACw=", mimeType: "image/gif" },
  { type: "audio", data: "UklGRg==", mimeType: "audio/wav" },
  { type: "resource_link", uri: "file:///reports/run.html", name: "report" },
  { type: "resource", resource: { uri: "app://diff", text: "-old\n+new" } },
  { type: "text", text: "For the user only.", annotations: { audience: ["user"] } },
];

/** An error result as an author might write it. It holds no secret. */
export function errorResult(dice) {
  const block = () => (dice.chance(0.6) ? { type: "text", text: dice.pick(TEXTS) } : dice.pick(BLOCKS));
  return {
    isError: true,
    content: dice.some(1, 4, block),
    ...(dice.chance(0.4) && { structuredContent: { saved: [4, 5], left: [{ row: 6 }] } }),
    ...(dice.chance(0.3) && { _meta: { trace: "t-19" } }),
    ...(dice.chance(0.3) && { batch: 3 }),
  };
}

/** An argument that holds a secret where no name gives it away, or only a neighbour's does. */
export function privateInput(dice, secret) {
  return dice.pick([
    secret,
    `mysql -uroot -p${secret} shop`,
    `sshpass -p ${secret} ssh deploy`,
    `REGION=north\nDB_PASS=${secret}\n`,
    `https://hooks.example.com/services/${secret}`,
    `UPDATE people SET passport = '${secret}'`,
    { selector: "#pin", value: secret },
    { headers: [["X-Session", secret]] },
    { to: `${secret}@example.com`, body: `Your code is ${secret}` },
    { card: { number: secret } },
    { password: secret },
  ]);
}
