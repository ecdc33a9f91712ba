/** Gives a function that draws a block: its members on the left, and their things on the right. */
function blockDrawer(run, blocks) {
  const section = run.querySelector("section.block");
  if (!section) return () => {};
  const [left, lines, right] = section.querySelector(".sides").children;
  const height = (at, count) => (100 * (at + 0.5)) / count;

  function item(...parts) {
    const one = made("li", { links: [] }, made("i"), ...parts);
    const light = (isOn) => () => {
      section.classList.toggle("pointed", isOn);
      for (const each of one.links.flat()) each.classList.toggle("lit", isOn);
    };
    one.addEventListener("pointerenter", light(true));
    one.addEventListener("pointerleave", light(false));
    return one;
  }

  section.hidden = false;
  return (number) => {
    const { members, things, left_out: leftOut } = blocks[number];
    left.replaceChildren(...members.map(([name]) => item(made("bdi", {}, name))));
    right.replaceChildren(...things.map(([column, name, inside, outside]) =>
      item(made("bdi", {}, name), made("small", {}, made("bdi", {}, column), ` · ${inside}, ${outside}`))));
    lines.replaceChildren();
    members.forEach(([, held], member) => held.forEach((thing) => {
      const [from, to] = [height(member, members.length), height(thing, things.length)];
      const path = drawn("path", { d: `M0 ${from}C45 ${from} 55 ${to} 100 ${to}` });
      lines.append(path);
      const ends = [left.children[member], right.children[thing]];
      for (const end of ends) end.links.push([path, ...ends]);
    }));
    section.querySelector("output").value = leftOut;
  };
}
