/*
 * The graph of values. A line of dots lies between two strips, its heading and its labels, which
 * grow with their text. Each strip draws its own slice of the links, so these meet the dots at any
 * width, and across the pages of a print.
 */

/** Each line is shifted by up to this much of a slot, or a cluster's links would lie on one line. */
const STAGGER = 0.5;

/** Lays dots out, with x in percent and y in strips. Long labels get fewer to a line. */
function linesOf(dots, pixels) {
  const lines = grouped(dots, (dot) => dot.band).flatMap((band) => {
    const slot = Math.min(Math.max(80, ...band.map((dot) => 2.5 * dot.value.length)), 240);
    const count = Math.ceil(band.length / Math.max(Math.floor(pixels / slot - STAGGER), 1));
    return grouped(band, (dot) => Math.floor((band.indexOf(dot) * count) / band.length));
  });
  lines.forEach((line, at) => line.forEach((dot, place) => {
    const width = 100 / (line.length + STAGGER);
    // Multiples of the golden ratio give neighbouring lines very different shifts.
    Object.assign(dot, { width, x: (place + 0.5 + STAGGER * ((at * 0.618) % 1)) * width, y: 2 * at + 1 });
  }));
  return lines;
}

/** Long links bow, or they would hide behind the short ones. Within a line they arch. */
function curve(from, to) {
  const middle = (from.x + to.x) / 2;
  const bow = Math.min(Math.abs(to.y - from.y) / 2, middle, 100 - middle) * (middle >= 50 ? 1 : -1);
  const height = (from.y + to.y) / 2 - (from.y === to.y) * Math.min(0.6 + Math.abs(to.x - from.x) / 40, 1.9);
  const point = (x, y) => `${x.toFixed(2)} ${y.toFixed(2)}`;
  return `M${point(from.x, from.y)}Q${point(middle + bow, height)} ${point(to.x, to.y)}`;
}

/** Gives a function that draws the background, and all of one cluster. */
function graphDrawer(run, graph) {
  if (!graph) return () => {};
  const chart = run.querySelector(".graph");
  const dots = graph.dots.map(([band, value, rows, clusters, stays]) => ({ band, value, rows, clusters, stays }));
  const mostRows = dots.reduce((most, dot) => Math.max(most, dot.rows), 0);

  function dotted(dot, place) {
    const size = `${7 + 13 * Math.sqrt(dot.rows / mostRows)}px`;
    const style = `width: ${dot.width}%; margin-left: ${place ? 0 : dot.x - dot.width / 2}%`;
    return made("span", { className: `dot ${dot.isChosen ? "chosen" : ""}`, title: `${written(dot.rows)} rows`, style },
      made("i", { style: `width: ${size}; height: ${size}` }), made("bdi", {}, dot.value));
  }

  chart.closest("section").hidden = false;
  return (cluster, title) => {
    for (const dot of dots) dot.isChosen = dot.clusters.includes(cluster);
    const lines = linesOf(dots.filter((dot) => dot.stays || dot.isChosen), chart.clientWidth);
    const links = graph.links
      .map(([from, to, stays]) => ({ from: dots[from], to: dots[to], stays, isChosen: dots[from].isChosen && dots[to].isChosen }))
      .filter((link) => link.stays || link.isChosen);

    function strip(top, ...children) {
      const crossing = links.filter(({ from, to }) => Math.min(from.y, to.y) - (from.y === to.y) <= top && top < Math.max(from.y, to.y));
      const paths = [false, true].map((isChosen) => drawn("path", {
        class: isChosen ? "chosen" : "",
        d: crossing.filter((link) => link.isChosen === isChosen).map(({ from, to }) => curve(from, to)).join(""),
      }));
      return made("div", { className: "strip" }, drawn("svg", { viewBox: `0 ${top} 100 1`, preserveAspectRatio: "none" }, ...paths), ...children);
    }

    chart.style.setProperty("--faint", Math.min(2.5 / Math.sqrt(links.length + 1), 0.35));
    chart.replaceChildren(...grouped(lines, ([dot]) => dot.band).map((band) =>
      made("div", { className: "band" }, ...band.map((line, at) => made("div", { className: "line" },
        strip(line[0].y - 1, at ? "" : made("h4", {}, made("bdi", {}, line[0].band))),
        strip(line[0].y, ...line.map(dotted)))))));
    const colour = dots.some((dot) => dot.isChosen) ? `${title} is in colour.` : title ? `${title} has no value to draw.` : "";
    run.querySelector(".highlighted").value = `Drawn: ${written(links.length)} of ${written(graph.n_links)} links. ${colour}`;
  };
}
