/* Puts the parts to work. */

/** The buttons of a table or a chart. */
function setUpTaking(buttons) {
  const part = buttons.closest("figure, section");
  const contents = {
    // The byte order mark tells Excel that the file is UTF-8.
    csv: () => `\ufeff${delimited(gridOf(part.querySelector("table")), ",")}`,
    svg: () => pictureOf(part.querySelector(".chart")),
    png: () => pngOf(contents.svg()),
  };
  buttons.addEventListener("click", async ({ target }) => {
    const { action } = target.dataset;
    if (action === "copy") copy(part.querySelector("table"), target);
    if (!contents[action]) return;
    const href = URL.createObjectURL(new Blob([await contents[action]()]));
    made("a", { href, download: `${document.title} - ${buttons.dataset.name}.${action}` }).click();
  });
  buttons.hidden = false;
}

const setUpRun = memoized(async (run) => {
  const data = await unpacked(run.querySelector(":scope > script"));
  setUpChoice(run, data);
  setUpCards(run, data);
  setUpQuestions(run);
  run.dataset.ready = "";
});

/** A comparison shows one run at a time, on paper too. */
function showRun(id) {
  remember("run", id);
  for (const button of all("button[data-run]")) button.setAttribute("aria-pressed", button.dataset.run === id);
  for (const each of all(".run, .on-paper")) each.classList.toggle("other", each.dataset.run !== id);
  all(".run:not(.other)").forEach(setUpRun);
}

/** Paper cannot be clicked, so it gets whatever is folded away. */
addEventListener("beforeprint", () => {
  const folds = all(".run:not(.other) details:not([open])");
  const open = (isOpen) => folds.forEach((fold) => (fold.open = isOpen));
  open(true);
  addEventListener("afterprint", () => open(false), { once: true });
});

addEventListener("copy", copyRows);
all(".take").forEach(setUpTaking);
for (const button of all(".copy")) {
  button.addEventListener("click", () => copy(button.closest("div").querySelector("pre"), button));
  button.hidden = false;
}
for (const button of all("button[data-run]")) {
  button.addEventListener("click", () => {
    showRun(button.dataset.run);
    if (!button.closest(".runs")) document.querySelector(".runs").scrollIntoView();
  });
}
// A page that was written again has other runs than its history remembers.
const ids = all(".run").map((run) => run.dataset.run);
showRun(ids.includes(recall("run")) ? recall("run") : ids[0]);
