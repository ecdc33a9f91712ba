/* The scripts are joined in the order of their names. Only start.js, the last, does anything. */

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const written = (number) => number.toLocaleString("en");

/** What the reader has chosen is kept in the history, so that Back finds it as it was. */
const recall = (key) => history.state?.[key];
const remember = (key, value) => history.replaceState({ ...history.state, [key]: value }, "");

function made(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function drawn(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function memoized(work) {
  const known = new Map();
  return (key) => known.get(key) ?? known.set(key, work(key)).get(key);
}

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) (groups.get(keyOf(item)) ?? groups.set(keyOf(item), []).get(keyOf(item))).push(item);
  return [...groups.values()];
}

async function unpacked(script) {
  const text = atob(script.textContent);
  const bytes = new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}
