// How failures are worded. A pattern here decides between an edit, a report and silence, so each errs
// towards the milder of them.

/** Patterns in lower case. The text is lowered too, since `\p{L}` is slow to compile when case is ignored. */
function anyOf(...patterns: string[]): Pick<RegExp, "source" | "test"> {
  const pattern = new RegExp(patterns.join("|"), "u");
  return { source: pattern.source, test: (text) => pattern.test(text.toLowerCase()) };
}

/** `\b` knows only ASCII letters. */
const words = (list: string): string => `(?<!\\p{L})(?:${list})(?!\\p{L})`;

const ERROR_NOUN =
  "error|exception|erreur|échec|fehler|erro|errore|falha|fallo|fout|fel|fejl|feil|virhe|błąd|chyba|hiba|eroare|hata|lỗi|galat|kesalahan|ошибка|помилка|грешка|σφάλμα|خطأ|خطا|שגיאה|त्रुटि";
const COULD_NOT =
  "failed to|unable to|could not|couldn't|cannot|can't|impossible d[e']|échec d[eu]|no se pudo|não foi possível|impossibile|falha ao|не удалось|не вдалося|nie udało się|không thể|gagal|فشل";
/** Scripts that are written without spaces, or that put the verb last. */
const EAST_ASIAN = "失敗|失败|錯誤|错误|出错|出錯|異常|异常|エラー|실패|오류|에러|ผิดพลาด|ล้มเหลว";
const ERROR_SOURCE =
  "api|http|network|database|db|sql|query|validation|authentication|auth|connection|configuration|internal|unexpected|unknown|server|request|tool|input|graphql";

/** After "Error tracking", these make it the name of a feature and not of something that was tried. */
const STATE_OF_FEATURE = words("is|was|has been|(?:en|dis)abled|turned|started|stopped");

/** Says outright, in its first words, that the call failed. */
export const SAYS_FAILED = anyOf(
  `^(?:(?:${ERROR_SOURCE}) ){0,2}(?:${ERROR_NOUN})\\**\\s*[:：!\\]—(]`,
  `^(?:${ERROR_NOUN}) (?:\\p{L}+ing(?! ${STATE_OF_FEATURE})|while|during|when|occurred|al|ao|lors|beim?|durante|при)(?!\\p{L})`,
  "^an? (?:\\w+ )?error (?:has )?(?:occurred|happened)",
  "^something went wrong",
  "^failed to (?!find|locate)",
  `^(?:(?:${ERROR_SOURCE}|operation|execution|call) )?failed\\s*[:!]`,
  "^unknown (?:tool|action|operation|command|method)\\b",
  `^[^,.，。、\\n]{0,24}(?:${EAST_ASIAN})(?:しました|が発生しました|했습니다)?\\s*(?:[:：!！。.]|$)`,
);

/** Refuses the request. A tool whose job is to judge its input says the same when it works. */
export const SAYS_REFUSED = anyOf(
  `^${words(COULD_NOT)}(?! (?:find|locate|determine|detect))`,
  `^${words("invalid|unsupported|missing required|ungültige?[rs]?|inválid[oa]|invalide|неверн\\p{L}+")}`,
  "^[^.\\n]{0,80} (?:is|are) required\\b",
  "^[^.\\n]{0,80} must be (?:provided|specified|set)\\b",
  "^(?:\\w+ ){0,3}(?:authentication|authorization|login) (?:is )?required\\b",
  "^(?:access denied|permission denied|unauthori[sz]ed|forbidden)\\b",
  "^[^.\\n]{0,60} failed(?: with [^:]{1,30})?:",
  "^(?:无效|無效|無効|缺少)",
  "^[^,.，。\\n]{0,40}不能[为為]空",
);

/** Has a word that means failure wherever it stands. */
export const NAMES_FAILURE = anyOf(
  words(
    `${ERROR_NOUN}|${COULD_NOT}|failed|failure|went wrong|fehlgeschlagen|mislukt|échoué|falló|falhou|fallit[oa]|başarısız`,
  ),
  `${EAST_ASIAN}|无法|無法|できません|❌|⛔|🚫`,
);

/** Reads like a failure, but a healthy call can say it too. */
export const HINTS_AT_FAILURE = anyOf(
  NAMES_FAILURE.source,
  words("invalid|denied|blocked|timed out|timeout|exceeds?|mismatch|unavailable|unreachable|wrong|expired"),
  words(
    "not (?:\\w+ )?(?:found|exist|allowed|permitted|support(?:ed)?|enabled|configured|connected|initiali[sz]ed|authenticated)",
  ),
  words("expected .{1,60} but|please (?:provide|specify)|must (?:be|provide|specify)|try again"),
  words("introuvable|nicht gefunden|no encontrad[oa]|não encontrad[oa]|не найден[ао]?"),
  "找不到|不存在",
);

/** An empty answer is still an answer. */
export const SAYS_NO_RESULTS = anyOf(
  "^(?:no|0|zero) [^.\\n]{0,80}(?:found|available|match|returned|exist|yet|detected)",
  "^no (?:\\w+ )?(?:results?|errors?|issues|problems|failures)\\b",
  "^no [^.\\n]{0,80}(?:required|needed)",
  "^nothing\\b",
  "(?:find|locate) any\\b",
  "^(?:aucun|keine|nenhum|ningún|nessun|ничего)",
  "^(?:没有|沒有|未找到|未发现|未發現|无错误)",
  `^[^,.:，。：\\n]{0,24}(?:没有|沒有|[无無]|未)(?:发现|發現|检测到|檢測到|出现|出現|任何)*(?:${EAST_ASIAN})`,
);

/** The same after a word of failure, as in "Error: no results found". One missing thing may be a real failure. */
export const SAYS_NOTHING_MATCHED =
  /^\W*no (?:\w+ ){0,2}(?:\w+[^\Wsu]s|data|matching \w+) (?:were )?(?:found|match)/im;

const DONE = "created|saved|updated|deleted|sent|written|stored|added|uploaded|applied|committed";

const SUCCEEDED = `${words("success(?:ful(?:ly)?)?|succeeded|erfolgreich|succès|éxito|sucesso|успешно")}|成功|성공|✅`;

/** Confirms that something was done. */
export const SAYS_DONE = anyOf(words(DONE), SUCCEEDED);

/** Some of the work was done, something else was served instead, or a person said no. */
export const SAYS_NOT_ONLY_FAILURE = anyOf(
  SUCCEEDED,
  words("partial(?:ly)?|warning|skipp(?:ed|ing)|already|anyway|however|but"),
  words(
    "cached?|stale|fall(?:ing|s)? ?back|defaults?|using (?:the |an? )?(?:empty|last|previous|local|mock|sample)|showing",
  ),
  words(`(?:was|were|has been|have been|still) (?:${DONE})`),
  `^\\W*(?:(?!not )\\w+ )?(?:${DONE})\\b`,
  words("confirm(?:ation|ed)?|cancell?ed|declined|approval|dry.?run"),
  "部分|缓存|快取|キャッシュ|默认|預設|⚠",
);

/** The name of a tool for which "no" is a result: a validator, a health check or a probe. */
export const JUDGES =
  /valid|verif|check(?!out)|lint|syntax|health|\bping|probe|status|exist|diagnos|doctor|\btest|(?<!la)test\b|\bis\b|\bcan\b|\bhas\b|compile|audit|assert|policy|allowed/i;

/** Names the step that went wrong, which a verdict or a stored error does not. */
export const SAYS_WHAT_WAS_TRIED =
  /^(?:error (?:\w+ing|while|during)|failed to|unknown|an? (?:\w+ )?error|something|(?:internal|unexpected) )/i;

/** Keys of a JSON reply that only describe a failure. Any other may be a result that the caller needs. */
export const FAILURE_KEY =
  /^(?:success|ok|isError|errors?|err|status(?:Code|Text)?|(?:error_?)?(?:code|message|type|details?)|msg|reason|hint|help|suggestions?|stack|retryable|tool|timestamp)$/i;

/** The opening of a text, without the brackets, bullets, emphasis and crosses in front of it. */
export function openingOf(text: string): string {
  return text.replace(/^[\s[*#>_❌⛔🚫✗✘✖-]+/u, "").slice(0, 160);
}

/** What a text says first, after any apology. */
export function firstClauseOf(text: string): string {
  const opening = openingOf(text).replace(/^(?:(?:i'm |i am )?sorry|oops|unfortunately|抱歉)[,.!，]\s*/i, "");
  return opening.split(/[.,;]\s|\s[—–-]\s|[(\n（，。；、]/, 1)[0] ?? "";
}

/** Whether a text has letters of another script than Latin, in which only the word for "error" is known. */
export const isOtherScript = (text: string): boolean => /[^\P{L}\p{Script=Latin}]/u.test(text);
