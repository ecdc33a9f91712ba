"use strict";

const CARDS_AT_ONCE = 12;
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

/** What the reader has chosen is kept in the history, so that Back finds it as it was. */
const recall = (key) => history.state?.[key];
const remember = (key, value) => history.replaceState({ ...history.state, [key]: value }, "");

const wordsOf = (text) => text.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];

/**
 * The items that answer a query. Each has facts, such as a column with one of its values, and every
 * part of the query between commas must lie within one fact. Pieces of words count only if no whole
 * ones are found, so "red" does not find "covered".
 */
function search(query, items, factsOf) {
  const parts = query.split(/[,;]\s/).map(wordsOf).filter((part) => part.length);
  const matching = (has) => items.filter((item) =>
    parts.every((part) => factsOf(item).some((fact) => part.every((word) => has(fact, word)))));
  const whole = matching((fact, word) => fact.includes(word));
  return whole.length ? whole : matching((fact, word) => fact.some((each) => each.includes(word)));
}

function memoized(work) {
  const known = new Map();
  return (key) => known.get(key) ?? known.set(key, work(key)).get(key);
}

/** One cluster is chosen at a time: by its card, by the head of its column, or from the list. */
function setUpChoice(run) {
  const list = run.querySelector(".chooser select");
  if (!list) return;
  const showFurther = furtherColumn(run);
  const drawBlock = blockDrawer(run);

  function choose(cluster) {
    list.value = cluster;
    remember(run.dataset.run, cluster);
    showFurther(cluster);
    drawBlock(cluster);
    for (const each of all(".chosen", run)) each.classList.remove("chosen");
    const its = `[data-cluster="${cluster}"], [data-of="${cluster}"], [data-in~="${cluster}"]`;
    for (const each of all(its, run)) each.classList.add("chosen");
    for (const number of all(".number", run)) number.textContent = cluster;
    for (const note of all(".highlighted", run)) {
      note.value = run.querySelector(".dot.chosen")
        ? `Cluster ${cluster} is in colour.`
        : `None of cluster ${cluster}’s values is drawn.`;
    }
    const row = run.querySelector(".by-label tr.chosen");
    if (row) row.closest(".scrolls").scrollTop = row.offsetTop - 80;
  }

  for (const card of all(".card", run)) card.addEventListener("click", () => choose(card.dataset.cluster));
  for (const head of all("thead button", run)) {
    head.addEventListener("click", () => choose(head.parentElement.dataset.of));
  }
  list.addEventListener("change", () => choose(list.value));
  list.parentElement.hidden = false;
  choose(recall(run.dataset.run) ?? list.value);
}

/** Gives a function that draws a block: its members on the left, and their things on the right. */
function blockDrawer(run) {
  const section = run.querySelector("section.block");
  if (!section) return () => {};
  const blocks = JSON.parse(section.querySelector("script").textContent);
  const [left, lines, right] = section.querySelector(".sides").children;
  const made = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
  const height = (at, count) => (100 * (at + 0.5)) / count;

  function item(...parts) {
    const one = Object.assign(made("li", ""), { links: [] });
    one.append(...parts);
    const light = (isOn) => () => {
      section.classList.toggle("pointed", isOn);
      for (const each of one.links.flat()) each.classList.toggle("lit", isOn);
    };
    one.addEventListener("pointerenter", light(true));
    one.addEventListener("pointerleave", light(false));
    return one;
  }

  for (const title of all(".card h3 button", run)) {
    title.addEventListener("click", () => section.scrollIntoView());
  }
  section.hidden = false;
  return (number) => {
    const { members, things, left_out: leftOut } = blocks[number];
    left.replaceChildren(...members.map(([name]) => item(made("bdi", name))));
    right.replaceChildren(...things.map(([column, name, inside, outside]) =>
      item(made("bdi", name), made("small", `\u2068${column}\u2069 · ${inside}, ${outside}`))));
    lines.replaceChildren();
    members.forEach(([, held], member) => held.forEach((thing) => {
      const path = document.createElementNS(lines.namespaceURI, "path");
      const [from, to] = [height(member, members.length), height(thing, things.length)];
      path.setAttribute("d", `M0 ${from}C45 ${from} 55 ${to} 100 ${to}`);
      lines.append(path);
      const ends = [left.children[member], right.children[thing]];
      for (const end of ends) end.links.push([path, ...ends]);
    }));
    section.querySelector("output").value = leftOut;
  };
}

/** Gives a function that lends a column, beside "All", to a cluster that has none of its own. */
function furtherColumn(run) {
  const cellsOf = JSON.parse(run.querySelector(".answers script")?.textContent ?? "{}");

  function add(row, tag, cluster, [text, shade, mark]) {
    const cell = Object.assign(document.createElement(tag), { className: `${shade} lent` });
    cell.append(text, Object.assign(document.createElement("small"), { textContent: mark }));
    cell.dataset.of = cluster;
    row.children[1].after(cell);
  }

  return (cluster) => {
    for (const cell of all(".lent", run)) cell.remove();
    if (!cellsOf[cluster]) return;
    add(run.querySelector(".answers thead tr"), "th", cluster, [cluster, "", ""]);
    all(".answers :is(.answer, .figure)", run).forEach((row, at) => add(row, "td", cluster, cellsOf[cluster][at]));
  };
}

/** Many cards are shown a few at a time, with a box to search them and a list to sort them. */
function setUpCards(run) {
  const [box, order, count] = all(".clusters .tools > *", run);
  if (!box) return;
  const cards = all(".card", run);
  const more = run.querySelector(".more");
  const factsOf = memoized((card) => [
    wordsOf(card.querySelector("h3 button").textContent),
    ...all(".words b", card).map((value) =>
      wordsOf(`${value.closest(".trait").firstElementChild.textContent} ${value.textContent}`)),
  ]);
  const { noun } = run.dataset;
  let most = CARDS_AT_ONCE;

  function update() {
    const key = order.value;
    const sign = key === "cluster" ? 1 : -1;
    const found = search(box.value, cards, factsOf);
    found.sort((one, other) => sign * (one.dataset[key] - other.dataset[key]));
    for (const card of cards) card.hidden = true;
    found.forEach((card, at) => {
      card.hidden = false;
      card.classList.toggle("later", at >= most);
    });
    cards[0].parentElement.append(...found);
    more.hidden = found.length <= most;
    count.classList.toggle("narrowed", found.length < cards.length);
    count.value = found.length === cards.length ? `${cards.length} ${noun}s`
      : found.length ? `${found.length} of ${cards.length} ${noun}s match` : `No ${noun} has that`;
  }

  box.addEventListener("input", update);
  order.addEventListener("change", update);
  more.addEventListener("click", () => {
    most *= 3;
    update();
  });
  box.parentElement.hidden = false;
  update();
}

/** A question that matches is shown whole, with all its answers. */
function setUpQuestions(run) {
  const [box, count] = all(".answers .tools > *", run);
  if (!box) return;
  const questions = all(".answers tbody", run);
  const factsOf = memoized((question) => {
    const name = question.querySelector(".question bdi").textContent;
    return [name, ...all(".answer th", question).map((each) => `${name} ${each.textContent}`)].map(wordsOf);
  });
  box.addEventListener("input", () => {
    const found = new Set(search(box.value, questions, factsOf));
    for (const question of questions) question.hidden = !found.has(question);
    count.classList.toggle("narrowed", found.size < questions.length);
    count.value = found.size < questions.length ? `${found.size} of ${questions.length} questions match` : "";
  });
  box.parentElement.hidden = false;
}

/** Where the browser keeps its clipboard closed, the text is left selected for Ctrl-C. */
function setUpCopying(button) {
  const text = button.closest("div").querySelector("pre");
  button.addEventListener("click", async () => {
    getSelection().selectAllChildren(text);
    const isCopied = await navigator.clipboard?.writeText(text.textContent).then(() => true, () => false);
    button.textContent = isCopied ? "Copied" : "Press Ctrl-C";
  });
  button.addEventListener("blur", () => (button.textContent = "Copy"));
  button.hidden = false;
}

/** A comparison shows one run at a time. */
function setUpRuns(buttons) {
  function show(id) {
    remember("run", id);
    for (const run of all(".run")) run.classList.toggle("other", run.dataset.run !== id);
    for (const button of buttons) button.setAttribute("aria-pressed", button.dataset.run === id);
  }

  for (const button of buttons) button.addEventListener("click", () => show(button.dataset.run));
  if (buttons.length) show(recall("run") ?? buttons[0].dataset.run);
}

/** Paper cannot be clicked, so it gets the values that are folded away. */
addEventListener("beforeprint", () => all(".words details").forEach((each) => (each.open = true)));

setUpRuns(all(".runs button"));
all(".copy").forEach(setUpCopying);
for (const run of all(".run")) {
  setUpChoice(run);
  setUpCards(run);
  setUpQuestions(run);
}
