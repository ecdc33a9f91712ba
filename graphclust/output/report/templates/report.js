"use strict";

const CARDS_AT_ONCE = 12;
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

/** A figure that draws itself once it is visible, in the widest of its forms that fits. */
class Chart {
  constructor(element, onColumnClick) {
    this.element = element;
    this.onColumnClick = onColumnClick;
    this.plot = element.querySelector("div");
    this.forms = JSON.parse(element.querySelector("script").textContent);
    new ResizeObserver(() => requestAnimationFrame(() => this.fit())).observe(element);
  }

  fit() {
    if (this.room === this.element.clientWidth) return;
    this.room = this.element.clientWidth;
    this.show(this.cluster);
  }

  async show(cluster) {
    this.cluster = cluster;
    if (!this.room) return;
    const [, form] = this.forms.findLast(([width]) => width <= this.room) ?? this.forms[0];
    const figure = structuredClone(form);
    const isFirstTime = !this.plot.data;
    figure.layout.width ??= this.room;
    if (this.element.matches(".grid")) outlineColumn(figure, cluster);
    if (this.element.matches(".graph")) highlightVertices(figure, cluster, this.element);
    this.element.classList.toggle("overflows", figure.layout.width > this.room);
    await Plotly.react(this.plot, { ...figure, config: { displayModeBar: false } });
    if (isFirstTime && this.element.matches(".grid")) {
      this.plot.on("plotly_click", ({ points }) => {
        this.onColumnClick(figure.layout.meta.columns[points[0].x]);
      });
    }
  }
}

function outlineColumn({ layout }, cluster) {
  const at = layout.meta.columns.indexOf(cluster);
  if (at < 0) return;
  const line = { color: "#14708a", width: 1.5 };
  layout.shapes = [{ type: "rect", x0: at - 0.49, x1: at + 0.49, yref: "paper", y0: 0, y1: 1, line }];
}

function highlightVertices({ data: [edges, chosenEdges, dots], layout: { meta } }, cluster, element) {
  if (cluster === undefined) return;
  const isChosen = meta.clusters.map((numbers) => numbers.includes(Number(cluster)));
  const pointsAnEdge = edges.x.length / meta.edges.length;
  const isInside = (_, at) => meta.edges[Math.floor(at / pointsAnEdge)].every((end) => isChosen[end]);
  chosenEdges.x = edges.x.filter(isInside);
  chosenEdges.y = edges.y.filter(isInside);
  chosenEdges.opacity = Math.min(0.7, 6 / Math.sqrt(chosenEdges.x.length));
  dots.marker.color = isChosen.map((chosen) => meta.colours[Number(chosen)]);
  dots.textfont.weight = isChosen.map((chosen) => (chosen ? 700 : 400));
  element.parentElement.querySelector(".highlighted").value = isChosen.includes(true)
    ? `Cluster ${cluster} is in colour.`
    : `None of cluster ${cluster}’s values is drawn.`;
}

/** One cluster is chosen at a time: by its card, by its column in a chart, or from the list. */
function setUpChoice(run) {
  const list = run.querySelector(".chooser select");
  const cards = all(".card", run);
  const charts = all(".chart", run).map((element) => new Chart(element, choose));

  function choose(cluster) {
    if (!cards.some((card) => card.dataset.cluster === cluster)) return;
    list.value = cluster;
    for (const card of cards) card.classList.toggle("chosen", card.dataset.cluster === cluster);
    for (const number of all(".number", run)) number.textContent = cluster;
    for (const chart of charts) chart.show(cluster);
  }

  for (const card of cards) card.addEventListener("click", () => choose(card.dataset.cluster));
  list?.addEventListener("change", () => choose(list.value));
  choose(list?.value);
}

/** Many cards are shown a few at a time, with a box to search them. */
function setUpSearch(run) {
  const cards = all(".card", run);
  if (cards.length <= CARDS_AT_ONCE) return;
  const [box, count, more] = all(".search *, .more", run);
  const texts = cards.map((card) => card.textContent.toLowerCase().replace(/\s+/g, " "));
  let most = CARDS_AT_ONCE;

  function update() {
    const found = cards.filter((_, at) => texts[at].includes(box.value.trim().toLowerCase()));
    const shown = new Set(found.slice(0, most));
    for (const card of cards) card.hidden = !shown.has(card);
    count.value = found.length ? `Showing ${shown.size} of ${found.length}` : "No cluster has that";
    more.hidden = shown.size === found.length;
  }

  box.addEventListener("input", update);
  more.addEventListener("click", () => {
    most *= 3;
    update();
  });
  box.parentElement.hidden = false;
  update();
}

/** A comparison shows one run at a time. */
function setUpRuns(buttons) {
  function show(id) {
    for (const run of all(".run")) run.hidden = run.dataset.run !== id;
    for (const button of buttons) button.setAttribute("aria-pressed", button.dataset.run === id);
  }

  for (const button of buttons) button.addEventListener("click", () => show(button.dataset.run));
  if (buttons.length) show(buttons[0].dataset.run);
}

setUpRuns(all(".runs button"));
for (const element of all(".chart:not(.run *)")) new Chart(element);
for (const run of all(".run")) {
  setUpChoice(run);
  setUpSearch(run);
}
