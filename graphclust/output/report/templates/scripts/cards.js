/* The cards: a few at a time, out of all that the search finds, in the chosen order. */

const CARDS_AT_ONCE = 12;

/** Marks the facts on a card, and opens the folds that hide them. */
function markFacts(card, facts) {
  for (const each of all(".match", card)) each.classList.remove("match");
  for (const each of all("details[data-opened]", card)) each.open = !delete each.dataset.opened;
  for (const { column, value } of facts) {
    const traits = all(".trait", card).filter((trait) => trait.querySelector(".column")?.textContent === column);
    const texts = traits.length ? traits.flatMap((trait) => all(".words bdi", trait)) : all("bdi", card);
    const exact = texts.filter((each) => [value, `${column}=${value}`].includes(each.textContent));
    // A range or a phrase stands for values that it does not name.
    for (const each of exact.length || traits.length !== 1 ? exact : texts) {
      each.classList.add("match");
      for (let fold = each; (fold = fold.closest("details:not([open])")); fold.open = true) fold.dataset.opened = "";
    }
  }
}

/** How the query was read, so that the reader can see what was counted. */
function conditionWords(facts) {
  const distinct = (key) => [...new Set(facts.map((fact) => fact[key]))];
  const [columns, values] = [distinct("column"), distinct("value")];
  const quoted = (text) => `“\u2068${text}\u2069”`;
  const which = values.length <= 3 ? values.map(quoted).join(" or ") : `any of ${written(values.length)} values`;
  return which + (columns.length > 1 ? ` in ${columns.length} columns` : columns[0] ? ` in ${quoted(columns[0])}` : "");
}

function setUpCards(run, data) {
  const section = run.querySelector(".clusters");
  const [box, order, status, listed, grid, more] =
    ["input", "select", ".found", ".listed", ".cards", ".more"].map((each) => section?.querySelector(each));
  if (!box) return;
  const { noun } = run.dataset;
  const facts = data.facts.map(([column, value, clusters]) => ({ column, value, clusters }));
  const clustersOf = memoized((fact) => new Set(fact.clusters));
  const first = new Map(all(".card", grid).map((card) => [Number(card.dataset.cluster), card]));
  const cardOf = memoized((number) => first.get(number) ?? made("div", { innerHTML: data.cards[number] }).firstElementChild);
  let most = CARDS_AT_ONCE;

  function update() {
    const every = data.orders[order.value];
    const number = box.value.match(new RegExp(`^\\s*(?:cluster|${noun}|#)\\s*(\\d+)\\s*$`, "i"))?.[1];
    const conditions = number ? [] : conditionsOf(box.value, facts);
    const holders = conditions.map((met) => new Set(met.flatMap((fact) => fact.clusters)));
    const found = every.filter((each) => (number ? each === Number(number) : holders.every((own) => own.has(each))));
    // Paper cannot ask for more, so it gets more than the screen does.
    const held = found.slice(0, Math.max(most, grid.dataset.most));
    grid.replaceChildren(...held.map((each, at) => {
      const card = cardOf(each);
      card.classList.toggle("later", at >= most);
      card.classList.toggle("chosen", String(each) === run.dataset.chosen);
      markFacts(card, at < most ? conditions.flat().filter((fact) => clustersOf(fact).has(each)) : []);
      return card;
    }));
    more.hidden = found.length <= most;
    const [isNarrowed, whole] = [box.value.trim() !== "", `${written(every.length)} ${noun}s`];
    status.classList.toggle("narrowed", isNarrowed || held.length < found.length);
    status.value = !isNarrowed ? (every.length > CARDS_AT_ONCE ? `${whole}.` : "")
      : !found.length ? `No ${noun} has that.`
      : `${written(found.length)} of ${whole} match${conditions.length ? " " : ""}${conditions.map(conditionWords).join(", and ")}.`;
    listed.value = held.length < found.length ? `The first ${written(held.length)} are listed here.` : "";
  }

  const showAtMost = (count) => () => {
    most = count();
    update();
  };
  box.addEventListener("input", showAtMost(() => CARDS_AT_ONCE));
  order.addEventListener("change", update);
  more.addEventListener("click", showAtMost(() => 3 * most));
  listed.classList.add("for-paper");
  box.hidden = order.hidden = false;
  update();
}
