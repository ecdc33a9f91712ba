/* The table of answers: its search, and a column for a cluster that has none of its own. */

/** A question that matches is shown whole. Of the others, the answers that match are shown. */
function setUpQuestions(run) {
  const [box, status, view] = ["input", ".found", ".scrolls"].map((each) => run.querySelector(`.answers ${each}`));
  if (!box) return;
  const questions = all(".answers tbody", run);
  const nameOf = (question) => question.querySelector(".question bdi");
  const facts = questions.flatMap((question) => all(".answer bdi", question).map((label) =>
    ({ column: nameOf(question).textContent, value: label.textContent, label })));

  function update() {
    const typed = wordsOf(box.value);
    const conditions = conditionsOf(box.value, facts);
    const labels = new Set(conditions.every((met) => met.length) ? conditions.flat().map((fact) => fact.label) : []);
    for (const question of questions) {
      const name = nameOf(question);
      const isNamed = hasWords(name.textContent, typed);
      const own = all(".answer bdi", question);
      const isWhollyFound = own.every((label) => labels.has(label));
      name.classList.toggle("match", typed.length > 0 && isNamed);
      for (const label of own) {
        label.classList.toggle("match", labels.has(label) && !(isNamed && isWhollyFound));
        label.closest("tr").hidden = !isNamed && !labels.has(label);
      }
      question.hidden = !isNamed && !own.some((label) => labels.has(label));
    }
    const count = questions.filter((question) => !question.hidden).length;
    status.classList.toggle("narrowed", typed.length > 0);
    view.scrollTop = 0;
    status.value = (typed.length ? `${count} of ${questions.length} questions match “${box.value.trim()}”.` : "")
      || (view.scrollHeight > view.clientHeight ? "Scroll the table for more." : "");
  }

  box.addEventListener("input", update);
  update();
  box.hidden = false;
}

/** Lends a column, beside "All", to a cluster that has none, and brings its column into view. */
function showColumn(run, data, cluster, title) {
  const box = run.querySelector(".answers .scrolls");
  if (!box) return;
  for (const cell of all(".lent", box)) cell.remove();

  function lend(row, tag, [text, shade, mark, exact]) {
    const cell = made(tag, { className: `${shade} lent` }, text, made("small", {}, mark));
    Object.assign(cell.dataset, { of: cluster }, exact ? { exact } : {});
    row.children[1].after(cell);
  }

  const cells = data.columns[cluster];
  if (cells) {
    lend(box.querySelector("thead tr"), "th", [made("b", {}, cluster), "", "", title]);
    all(".answer, .figure", box).forEach((row, at) => lend(row, "td", cells[at]));
  }
  const head = box.querySelector(`thead [data-of="${cluster}"]`);
  run.querySelector(".unlisted").value = head ? "" : `${title} has no column here.`;
  if (!head) return;
  const [names, column, view] = [head.parentElement.firstElementChild, head, box].map((each) => each.getBoundingClientRect());
  box.scrollLeft += Math.min(column.left - names.right, Math.max(column.right - view.left - box.clientWidth, 0));
}
