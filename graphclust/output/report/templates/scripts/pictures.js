/* Any chart as a picture of its own: what the browser has laid out, written down as plain SVG. */

const PICTURE_MARGIN = 12;
/** The most pixels that every browser's canvas takes along a side. */
const MAX_CANVAS = 16_384;

/** A text's lines, each with its box. */
function linesOfText(node) {
  const [range, lines] = [new Range(), []];
  let at = 0;
  for (const letter of node.data) {
    range.setStart(node, at);
    range.setEnd(node, (at += letter.length));
    const box = [...range.getClientRects()].at(-1);
    if (!box?.width) continue;
    if (!(Math.abs(lines.at(-1)?.top - box.top) < box.height / 2)) lines.push({ text: "", top: box.top, height: box.height, left: Infinity, right: 0 });
    const line = lines.at(-1);
    line.text += letter;
    if (letter.trim()) Object.assign(line, { left: Math.min(line.left, box.left), right: Math.max(line.right, box.right) });
  }
  return lines.filter((line) => line.text.trim());
}

function svgOf(chart) {
  const frame = chart.getBoundingClientRect();
  const round = (number) => Number(number.toFixed(2));
  const [x, y] = [frame.left, frame.top].map((start) => (place) => round(place - start + PICTURE_MARGIN));
  const [shapes, texts] = [[], []];

  /** Not every program can stretch a path and keep its width, so its points are moved instead. */
  function addPaths(svg, box) {
    const view = svg.viewBox.baseVal;
    const moved = (_, across, down) =>
      `${round(((across - view.x) * box.width) / view.width)} ${round(((down - view.y) * box.height) / view.height)}`;
    const place = { x: x(box.left), y: y(box.top), width: round(box.width), height: round(box.height) };
    shapes.push(drawn("svg", place, ...all("path", svg).map((path) => {
      const { fill, stroke, opacity } = getComputedStyle(path);
      return drawn("path", { d: path.getAttribute("d").replace(/(-?[\d.]+) (-?[\d.]+)/g, moved), fill, stroke, opacity });
    })));
  }

  function addText(node, style) {
    for (const line of linesOfText(node)) {
      texts.push(drawn("text", {
        x: x(style.direction === "rtl" ? line.right : line.left), y: y(line.top + 0.8 * line.height), direction: style.direction,
        fill: style.color, "font-size": style.fontSize, "font-weight": style.fontWeight,
      // XML cannot hold most control characters, so it gets their pictures.
      }, line.text.trim().replace(/[\0-\x08\x0b\x0e-\x1f]/g, (code) => String.fromCharCode(0x2400 + code.charCodeAt(0)))));
    }
  }

  function add(element) {
    if (!element.checkVisibility() || element.matches(".take")) return;
    const [style, box] = [getComputedStyle(element), element.getBoundingClientRect()];
    if (element.matches("svg")) return addPaths(element, box);
    const fill = style.backgroundColor === "rgba(0, 0, 0, 0)" || element.matches(".match") ? "none" : style.backgroundColor;
    const stroke = parseFloat(style.borderLeftWidth) ? style.borderLeftColor : "none";
    if (fill !== "none" || stroke !== "none") {
      const rx = Math.min(parseFloat(style.borderRadius), box.height / 2);
      shapes.push(drawn("rect", { x: x(box.left), y: y(box.top), width: round(box.width), height: round(box.height), rx, fill, stroke }));
    }
    for (const node of element.childNodes) {
      if (node instanceof Element) add(node);
      else if (!element.matches("details:not([open])")) addText(node, style);
    }
  }

  add(chart);
  const [width, height] = [chart.scrollWidth, frame.height].map((side) => Math.ceil(side) + 2 * PICTURE_MARGIN);
  const root = { width, height, viewBox: `0 0 ${width} ${height}`, "font-family": "'Segoe UI', Roboto, 'Liberation Sans', Arial, sans-serif" };
  return drawn("svg", root, drawn("rect", { width, height, fill: "#fff" }), ...shapes, ...texts);
}

/** A picture is for a white page, whatever the reader's screen is like. */
function pictureOf(chart) {
  document.documentElement.classList.add("light");
  const text = new XMLSerializer().serializeToString(svgOf(chart));
  document.documentElement.classList.remove("light");
  return text;
}

async function pngOf(picture) {
  const image = made("img", { src: `data:image/svg+xml,${encodeURIComponent(picture)}` });
  await image.decode();
  const scale = Math.min(2, MAX_CANVAS / Math.max(image.width, image.height));
  const canvas = made("canvas", { width: scale * image.width, height: scale * image.height });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return new Promise((resolve) => canvas.toBlob(resolve));
}
