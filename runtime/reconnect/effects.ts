// What a request leaves behind in its connection. Whatever is not known to leave nothing counts as state.
import { textAt } from "../fields.ts";

/**
 * - `read` and `write` leave nothing. MySQL's `insert` leaves only an id, which a `recall` asks for.
 * - `setting` is any state, and `function` is a call of code that may set some.
 * - `rights` is a setting that forbids something, such as a role or a read-only mode.
 * - `tie` is state that the driver repeats by itself, as long as the same client is used.
 * - `unknown` is a request in a protocol that is not read here.
 */
export type Effect = "read" | "write" | "insert" | "recall" | TransactionEffect | StateEffect;
type TransactionEffect = "begin" | "commit" | "rollback" | "watch" | "unwatch";
type StateEffect = "setting" | "function" | "listen" | "rights" | "tie" | "unknown";

export type SqlDialect = "postgres" | "mysql";

const SQL_QUOTES_AND_COMMENTS = {
  postgres:
    /\be'[^'\\]*(?:(?:\\[^]|'')[^'\\]*)*'|'[^']*'|"[^"]*"|(?<![\w$])(\$\w*\$)[^]*?(?:\1|$)|--.*|\/\*[^]*?(?:\*\/|$)/g,
  mysql:
    /'[^'\\]*(?:\\[^][^'\\]*)*'|"[^"\\]*(?:\\[^][^"\\]*)*"|`[^`]*`|(?:--(?=\s)|#).*|\/\*(?!m?!)[^]*?(?:\*\/|$)/g,
};

/** What may stand before "(": keywords, types, and built-in functions that leave no state. */
const SQL_BUILT_INS = `select from where and or not in exists any all some as on using values value join lateral
  over filter group by having when then else case between like ilike is set conflict returning union except
  intersect distinct limit offset row array cast convert table explain analyze materialized recursive key index
  partition match against rollup cube sets grouping interval varchar char character varying numeric decimal
  timestamp timestamptz datetime time date binary bit vector count sum avg min max every bool_and bool_or mode
  stddev stddev_pop stddev_samp variance percentile_cont percentile_disc string_agg group_concat row_number rank
  dense_rank percent_rank ntile lag lead first_value last_value coalesce nullif ifnull isnull if greatest least
  abs ceil ceiling floor round trunc truncate mod power pow sqrt exp ln log sign pi sin cos acos radians random
  rand lower upper initcap length char_length octet_length concat concat_ws substring substr substring_index left
  right trim ltrim rtrim btrim lpad rpad replace repeat reverse position strpos locate instr split_part format
  translate starts_with find_in_set field chr ascii md5 sha1 sha2 sha256 encode decode hex unhex quote_ident
  quote_literal now age extract date_trunc date_part date_bin date_format date_add date_sub datediff timestampdiff
  year month week day hour minute curdate current_date current_timestamp clock_timestamp utc_timestamp timezone
  unix_timestamp from_unixtime str_to_date make_date make_interval to_char to_date to_timestamp to_number to_json
  to_jsonb row_to_json unnest cardinality generate_series string_to_array to_tsvector to_tsquery plainto_tsquery
  websearch_to_tsquery ts_rank ts_rank_cd ts_headline similarity uuid gen_random_uuid uuid_generate_v4 nextval
  last_insert_id version database schema user current_user current_database current_schema current_schemas
  current_setting connection_id sleep pg_sleep pg_backend_pid pg_notify pg_typeof pg_size_pretty pg_is_in_recovery
  pg_advisory_xact_lock pg_table_is_visible to_regclass format_type obj_description col_description currval lastval
  setval txid_current pg_try_advisory_xact_lock pg_postmaster_start_time pg_encoding_to_char inet_server_addr
  inet_server_port width_bucket nth_value cume_dist any_value corr setweight unaccent dayofweek timediff zone`;
const SQL_BUILT_IN_FAMILIES = /^(jsonb?|array|regexp|st|pg_get|pg_stat)_|^pg_\w+_size$|^has_\w+_privilege$/;
const sqlBuiltIns = new Set(SQL_BUILT_INS.split(/\s+/));

/** A name before "(", and what shows it to be no function: `into t (a)`, `as t(a)`, `with t(a) as (select`. */
const SQL_CALL =
  /(\binto |\bas )?(?<![\w$.\x80-\uffff])([\w$.\x80-\uffff]+) ?\((?=([\w, ]*\) as \( ?(?:select|values)\b)?)/g;
const SQL_QUERY =
  /^[( ]*(select|with|values|table|show|explain|desc|describe|insert|update|delete|merge|replace|call|do)\b/;
const SQL_DEFINITION =
  /^(create|alter|drop|truncate|comment|grant|revoke|analyze|vacuum|optimize|reindex|refresh|copy|rename)\b/;
const SQL_STATE =
  /\b(create|replace|into) (global |local )?temp(orary)?\b|pg_temp|\bupdate \S*pg_settings|\bset_config\b|into ?@/;

/** The effect of each statement of a query, in order. */
export function sqlEffects(query: unknown, dialect: SqlDialect): Effect[] {
  const sql = typeof query === "string" ? query : (textAt(query, "text") ?? textAt(query, "sql"));
  if (sql === undefined) return ["function"];
  const code = sql.toLowerCase().replace(SQL_QUOTES_AND_COMMENTS[dialect], (text) => {
    if (/^["`]/.test(text)) return `_${text.replace(/\W/g, "_")}`;
    // Postgres nests comments, so this one ends later than it seems to. It counts as an unknown statement.
    if (dialect === "postgres" && text.startsWith("/*") && text.includes("/*", 2)) return ";?;";
    if (/^'(\w*read_only|role|session_authorization)'$/.test(text)) return text;
    return /^[-#/]/.test(text) ? " " : "''";
  });
  const statements = code.replace(/\s+/g, " ").split(";");
  return statements.flatMap((text) => (text.trim() ? statementEffects(text.trim(), dialect) : []));
}

function statementEffects(sql: string, dialect: SqlDialect): Effect | Effect[] {
  if (/^(begin(?! not atomic)|start transaction)\b|^(commit|end|rollback) .*and chain$/.test(sql))
    return "begin";
  if (/^(commit|end)( work| transaction)?( and no chain)?$/.test(sql)) return "commit";
  if (/^(rollback|abort)( work| transaction)?( and no chain)?$/.test(sql)) return "rollback";
  if (/^listen\b/.test(sql)) return ["setting", "listen"];
  // These end with their transaction. In MySQL, `SET LOCAL` does not.
  if (/^(savepoint|release|rollback|set transaction isolation level [a-z ]+$)/.test(sql)) return "write";
  const isLocal =
    /^(set (local|transaction|constraints)|lock|notify) |^select set_config ?\([^()]*, ?true ?\)$/;
  if (dialect === "postgres" && isLocal.test(sql)) return "write";
  if (
    /^set |\bset_config\b|^update \S*pg_settings/.test(sql) &&
    /read.only|(?<!@)\brole\b|authorization/.test(sql)
  )
    return ["setting", "rights"];
  if (SQL_STATE.test(sql) || (dialect === "mysql" && sql.includes(":="))) return "setting";
  if (SQL_DEFINITION.test(sql)) {
    // Only a definition that runs a query can call a function.
    const query = /^(?:copy|create (?:\w+ )?table|create materialized)\b.*?(\bselect\b.*)/.exec(sql)?.[1];
    return query && callsOwnFunction(query) ? "function" : "write";
  }
  if (!SQL_QUERY.test(sql)) return "setting";
  const idEffects: Effect[] = /\blast_insert_id\b(?! ?\( ?[^ )])|@@identity/.test(sql) ? ["recall"] : [];
  if (dialect === "mysql" && /^(insert|replace|call)\b|last_insert_id ?\( ?[^ )]/.test(sql))
    idEffects.push("insert");
  if (/^(call|do)\b/.test(sql) || callsOwnFunction(sql)) return [...idEffects, "function"];
  const writes = /\b(insert|update|delete|merge|into|share|nextval|setval|pg_notify)\b|^replace/.test(sql);
  return [...idEffects, writes ? "write" : "read"];
}

function callsOwnFunction(sql: string): boolean {
  return [...sql.replace(/\bpg_catalog\./g, "").matchAll(SQL_CALL)].some(
    ([, before, name = "", after]) =>
      !(before || after || sqlBuiltIns.has(name) || SQL_BUILT_IN_FAMILIES.test(name)),
  );
}

const REDIS_READS =
  /^(m?get|exists|p?ttl|type|keys|[hsz]?scan|ping|info|dbsize|h(m?get|getall|keys|vals)|[hlx]len|smembers|[sz]card|[lxz]range|json\.get)$/;

/** The name of the command that a method sends, and its first argument. */
export function redisCommand(method: string, args: unknown[]): string[] {
  const words = /^(call|callBuffer|sendCommand|addCommand)$/.test(method)
    ? args.slice(0, 2).flat()
    : [method, args[0]];
  return words.slice(0, 2).map((word) => (typeof word === "string" ? word.toLowerCase() : ""));
}

export function redisEffects(method: string, args: unknown[], client: object): Effect[] {
  const [name = "", argument] = redisCommand(method, args);
  // Drivers repeat a `select` or a subscription that went through its own method, and not one sent as words.
  const isRaw = name !== method.toLowerCase();
  if (/^([ps]?subscribe|monitor)$/.test(name)) return isRaw ? ["setting", "listen"] : ["listen"];
  if (name === "select") return [isRaw ? "setting" : "tie"];
  if (name === "multi") return ["begin"];
  if (name === "watch" || name === "unwatch") return [name];
  if (name === "exec" || name === "discard") return [name === "exec" ? "commit" : "rollback", "unwatch"];
  if (/^client/.test(name))
    return [
      /^(list|info|id|kill|[gs]etname|setinfo)$/.test(name.slice(6) || `${argument}`) ? "write" : "setting",
    ];
  if (/^(auth|hello|reset|readonly|readwrite|asking|scriptdebug|himport)/.test(name)) return ["setting"];
  // The rest of what the driver knows, and modules' commands, act on data or on the server.
  const isKnown = !isRaw || /^\w+\.\w/.test(name) || name in client || name.toUpperCase() in client;
  return [REDIS_READS.test(name) ? "read" : isKnown ? "write" : "setting"];
}

export function mayChangeData(effects: Effect[]): boolean {
  return effects.includes("write") || effects.includes("function");
}
