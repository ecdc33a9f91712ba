/* The search, over facts: each is a column and one of its values. */

const LETTER = "\\p{L}\\p{M}\\p{N}_";
/* A word keeps its sign, as in A+, unless the sign joins it to the next. Any symbol is a word. */
const WORD = new RegExp(`[${LETTER}]+(?:[+-]+(?![${LETTER}+-]))?|\\S`, "gu");
const JOINERS = new Set(["+", ",", ";", "&", "/", "|", "and", "with"]);

/** Case, accents and the forms of an emoji make no difference. */
const wordsOf = memoized((text) =>
  text.normalize("NFKD").replace(/[\u0300-\u036f\ufe0e\ufe0f]/g, "").normalize("NFC")
    .toLowerCase().replaceAll("−", "-").replaceAll("’", "'").match(WORD) ?? []);

const isWhole = (word, typed) => word === typed;
/** Only letters may be a piece of a word, so Q2_1 does not find Q2_10. */
const isPiece = (word, typed) => word === typed || (word.includes(typed) && /^[\p{L}\p{M}]+$/u.test(typed));

function hasWords(text, typed, fits = isWhole) {
  let at = 0;
  for (const word of wordsOf(text)) if (at < typed.length && fits(word, typed[at])) at++;
  return at === typed.length;
}

/**
 * The facts that some words name. As many of the words as can be are taken for the value, and those
 * before them for its column. In a column that has just that value, no longer one counts.
 */
function factsNamed(typed, facts, fits, mayBeColumn) {
  for (let cut = 0; cut < typed.length + mayBeColumn && facts.length; cut++) {
    const value = typed.slice(cut + (cut > 0 && cut < typed.length - 1 && ":=".includes(typed[cut])));
    const found = facts.filter((fact) => hasWords(fact.value, value, fits));
    if (found.length) {
      return grouped(found, (fact) => fact.column).flatMap((own) => {
        const exact = own.filter((fact) => wordsOf(fact.value).join(" ") === value.join(" "));
        return exact.length ? exact : own;
      });
    }
    facts = facts.filter((fact) => hasWords(fact.column, typed.slice(0, cut + 1), fits));
  }
  return [];
}

/**
 * Reads a query as conditions, each being the facts that meet it. A condition takes as many words as
 * it can, so the conditions may be joined by anything, or by nothing.
 */
function conditionsOf(query, facts) {
  // In "yogurt+ milk" the sign is a joiner, as no yogurt has one.
  const isSigned = (stem) => facts.some(({ value }) => wordsOf(value).some((word) => /[+-]$/.test(word) && word.startsWith(stem)));
  const words = wordsOf(query).flatMap((word, at, typed) =>
    /.\+$/.test(word) && at < typed.length - 1 && !isSigned(word.slice(0, -1)) ? [word.slice(0, -1), "+"] : word);
  const conditions = [];
  for (let start = 0, end; start < words.length; start = end) {
    let found = [];
    end = start + 1;
    if (start && JOINERS.has(words[start])) continue;
    for (end = words.length; end > start; end--) {
      if (end > start + 1 && JOINERS.has(words[end - 1])) continue;
      const typed = words.slice(start, end);
      const mayBeColumn = end === words.length || JOINERS.has(words[end]);
      found = factsNamed(typed, facts, isWhole, mayBeColumn);
      if (!found.length) found = factsNamed(typed, facts, isPiece, mayBeColumn);
      if (found.length) break;
    }
    conditions.push(found);
    if (!found.length) break;
  }
  return conditions;
}
