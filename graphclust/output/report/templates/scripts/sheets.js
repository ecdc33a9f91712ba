/* A table as a spreadsheet wants it: one line of heads, numbers as numbers, and text as text. */

/** The visible rows that `isWanted`. A question's heading becomes a column beside its answers. */
function gridOf(table, isWanted = () => true) {
  const hasQuestions = table.querySelector(".question") !== null;
  const rows = all("tr:not(.question)", table).filter((row) => row.closest("thead") || (!row.closest("[hidden]") && isWanted(row)));
  return rows.map((row) => {
    const cells = all(":scope > :not(.drawing)", row).map((cell) => {
      const text = cell.dataset.exact ?? cell.textContent.trim();
      return cell.matches("th") ? { text } : { text: text.replace(/[▲▼,]|^–$/g, ""), isNumber: true };
    });
    const question = row.parentElement.querySelector(".question bdi")?.textContent ?? "Question";
    return hasQuestions ? [{ text: question }, ...cells] : cells;
  });
}

/** An apostrophe keeps a spreadsheet from running text. It cannot run a signed number, or "++". */
const inert = (text) => (/^\s*[=+\-@]/.test(text) && !/^([+-][\d.,]+%?|[+-]+)$/.test(text) ? `'${text}` : text);

function delimited(grid, separator) {
  // A semicolon is quoted too, as it separates cells where the comma is the decimal mark.
  const field = (text) => (/["\r\n;]/.test(text) || text.includes(separator) ? `"${text.replaceAll('"', '""')}"` : text);
  return grid.map((row) => `${row.map(({ text }) => field(inert(text))).join(separator)}\r\n`).join("");
}

/** Excel's and LibreOffice's own marks keep "1-2" from becoming a date, and "9%" from staying text. */
function markedUp(grid) {
  const cell = ({ text, isNumber }) => {
    const mark = !isNumber ? ` style="mso-number-format:'\\@'" sdnum="1033;0;@"`
      : text.endsWith("%") ? ` sdval="${parseFloat(text)}e-2" sdnum="1033;0;${text.includes(".") ? "0.0%" : "0%"}"` : "";
    return `<td${mark}>${made("p", {}, inert(text)).innerHTML}</td>`;
  };
  return `<meta charset="utf-8"><table>${grid.map((row) => `<tr>${row.map(cell).join("")}</tr>`).join("")}</table>`;
}

/** Whatever rows of a table are selected, by hand or by its button, are copied with their heads. */
function copyRows(event) {
  const selection = getSelection();
  const within = selection.rangeCount && selection.getRangeAt(0).commonAncestorContainer;
  const part = within?.closest?.(".scrolls");
  if (!part || within.closest("td, th")) return;
  const grid = gridOf(part.querySelector("table"), (row) => selection.containsNode(row, true));
  event.clipboardData.setData("text/plain", delimited(grid, "\t"));
  event.clipboardData.setData("text/html", markedUp(grid));
  event.preventDefault();
}

/** Where the browser keeps its clipboard closed, the text is left selected for Ctrl-C. */
function copy(element, button) {
  getSelection().selectAllChildren(element);
  const isCopied = document.execCommand("copy");
  if (isCopied) getSelection().removeAllRanges();
  button.textContent = isCopied ? "Copied" : "Press Ctrl-C";
  button.addEventListener("blur", () => (button.textContent = "Copy"), { once: true });
}
