/* One cluster is chosen at a time: by its card, by the head of its column, or from a list. */

function setUpChoice(run, data) {
  const lists = all(".chooser select", run);
  const { noun } = run.dataset;
  const drawings = [blockDrawer(run, data.blocks), graphDrawer(run, data.graph)];

  function choose(cluster) {
    const title = `${noun[0].toUpperCase()}${noun.slice(1)} ${cluster}`;
    remember(run.dataset.run, (run.dataset.chosen = cluster));
    for (const list of lists) {
      if (!list.querySelector(`[value="${cluster}"]`)) list.add(new Option(title, cluster));
      list.value = cluster;
    }
    showColumn(run, data, cluster, title);
    for (const each of all(".chosen", run)) each.classList.remove("chosen");
    for (const each of all(`[data-cluster="${cluster}"], [data-of="${cluster}"]`, run)) each.classList.add("chosen");
    for (const draw of drawings) draw(Number(cluster), title);
    for (const number of all(".number", run)) number.textContent = cluster;
    const row = run.querySelector(".by-label tr.chosen");
    if (row) row.closest(".scrolls").scrollTop = row.offsetTop - 80;
  }

  run.addEventListener("click", ({ target }) => {
    const cluster = target.closest(".card")?.dataset.cluster ?? target.closest("button")?.closest("[data-of]")?.dataset.of;
    if (cluster) choose(cluster);
    if (target.closest(".card h3 button")) run.querySelector("section.block")?.scrollIntoView();
  });
  for (const list of lists) {
    list.addEventListener("change", () => choose(list.value));
    list.parentElement.hidden = false;
  }
  const first = recall(run.dataset.run) ?? run.querySelector(".card")?.dataset.cluster;
  if (first) choose(first);
  else for (const draw of drawings) draw();
}
