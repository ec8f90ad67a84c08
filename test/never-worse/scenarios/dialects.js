// What a client sends to each database. After a statement in `elsewhere`, the same write goes to another
// table or database, until the statements in `back`.

const SQL = {
  write: (prefix, name) => `INSERT INTO items VALUES ('${prefix}${name}')`,
  read: (name) => `SELECT '${name}' AS name`,
  commit: "COMMIT",
  rollback: "ROLLBACK",
};

export const DIALECTS = {
  postgres: {
    ...SQL,
    begin: ["BEGIN", "start transaction isolation level repeatable read", "/* batch */ BEGIN"],
    elsewhere: [
      "CREATE TEMP TABLE items (name text)",
      "CREATE LOCAL TEMPORARY TABLE items (name text)",
      "SELECT * INTO TEMP items FROM public.items LIMIT 0",
      "SET search_path = scratch",
      "SELECT set_config('search_path', 'scratch', false)",
      "SELECT use_scratch()",
      "DO $$ BEGIN CREATE TEMP TABLE items (name text); END $$",
    ],
    back: ["DISCARD ALL"],
  },
  mysql: {
    ...SQL,
    begin: ["BEGIN", "START TRANSACTION", "# batch\nbegin work"],
    elsewhere: [
      "CREATE TEMPORARY TABLE items (name varchar(64))",
      "/*!50000 CREATE TEMPORARY TABLE items (name varchar(64)) */",
      "USE scratch",
      "CALL shadow_items()",
    ],
    back: ["USE shop", "DROP TEMPORARY TABLE IF EXISTS items"],
  },
  redis: {
    write: (prefix, name) => `HINCRBY ${prefix} ${name} 1`,
    read: (name) => `GET ${name}`,
    begin: ["MULTI"],
    commit: "EXEC",
    rollback: "DISCARD",
    elsewhere: ["SELECT 5", "select 7", "use 3"],
    back: ["use 0"],
  },
};
