// Text from a result file enters the page only as text nodes, never as markup.
const byId = (id) => document.getElementById(id);
const { mainPackages, runs, tests, findings } = JSON.parse(byId("data").textContent);
const tables = [...document.querySelectorAll("table")];
const dialog = document.querySelector("dialog");

const PAGE = 100;
const MOST_LEVEL_HEADINGS = 8;
const WORST_FIRST = ["crash", "timeout", "error", "mismatch", "fixed", "known", "tie", "unsupported", "pass"];
const STEPS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

function element(tag, children, properties = {}) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function facts(pairs) {
  const given = pairs.filter(([, value]) => value !== "" && value != null);
  return element("dl", given.flatMap(([name, value]) => [element("dt", [name]), element("dd", [value].flat())]));
}

const mentions = (text, query) => text.toLowerCase().includes(query.trim().toLowerCase());

// The dialog

function differenceFacts({ row, position, prefix, expected, actual, margin }) {
  return [
    ["First difference", `position ${position} of row ${row}`],
    ["Hugging Face", [prefix, element("mark", [expected])]],
    ["GenAI", [prefix, element("mark", [actual])]],
    ["Margin", margin?.toPrecision(3)],
  ];
}

function testEntry(run, { test, finding }, open) {
  const command = element("span", [`${run.rerun} -- ${test.quoted}`], { className: "command" });
  const body = facts([
    ...(finding.difference ? differenceFacts(finding.difference) : []),
    ["Known issue", finding.known_issue],
    ["Cause", finding.reason],
    ["Remedy", finding.remedy],
    ["Message", finding.message],
    ...Object.entries(finding.details ?? {}),
    ["Rerun", run.rerun && command],
  ]);
  const summary = element("summary", [element("b", [finding.kind]), " ", test.id]);
  return element("details", [summary, body], { open });
}

function aboutRun(run) {
  const isMain = (line) => mainPackages.includes(line.split("==")[0]);
  const main = (packages) => packages.split("\n").filter(isMain).join("  ");
  const everything = [...Object.entries(run.facts), ["Cell", run.packages], ["Runtime", run.runtime_packages]];
  return [
    facts([
      ["Whole run", run.state],
      ["Problems", run.problems],
      ["Cell", main(run.packages)],
      ["Runtime", run.runtime_packages === run.packages ? "" : main(run.runtime_packages)],
    ]),
    element("details", [element("summary", ["All versions and the host"]), facts(everything)]),
  ];
}

function listTests(run, found) {
  const query = byId("test-text").value;
  const matching = found.filter(({ test, finding }) => mentions(`${test.id} ${finding.kind} ${finding.message ?? ""}`, query));
  const list = byId("tests");
  const showMore = () => {
    const start = list.childElementCount;
    list.append(...matching.slice(start, start + PAGE).map((item, index) => testEntry(run, item, start + index === 0)));
    byId("shown").textContent = `${list.childElementCount} of ${matching.length} tests, the worst first`;
    byId("more").hidden = list.childElementCount === matching.length;
  };
  list.replaceChildren();
  showMore();
  byId("more").onclick = showMore;
}

function openSquare({ run: number, field, value }) {
  const run = runs[number];
  const rank = ({ finding }) => WORST_FIRST.indexOf(finding.outcome);
  const found = tests
    .map((test, index) => ({ test, finding: findings[run.findings[index]] }))
    .filter(({ test, finding }) => finding && (!field || test[field] === value))
    .sort((a, b) => rank(a) - rank(b));
  byId("subject").textContent = field ? `${run.name}: ${value}` : run.name;
  byId("about").replaceChildren(...aboutRun(run));
  byId("test-text").value = "";
  byId("test-text").oninput = () => listTests(run, found);
  listTests(run, found);
  dialog.showModal();
}

// The keyboard: a table is one tab stop, and the arrow keys move within it.

function makeTabStop(table, square) {
  table.querySelector("[tabindex='0']")?.setAttribute("tabindex", "-1");
  square?.setAttribute("tabindex", "0");
}

function neighbour(table, square, [down, right]) {
  let row = square.closest("tr").rowIndex;
  let column = square.closest("td").cellIndex;
  for (;;) {
    const cell = table.rows[(row += down)]?.cells[(column += right)];
    if (!cell) return null;
    const next = cell.querySelector("button");
    if (next && !next.closest("[hidden]")) return next;
  }
}

// The filters

function filterTable(table, query, state) {
  const [head, ...rows] = table.rows;
  // In a grid, a query that names columns picks those; any other picks rows.
  const named = [...head.cells].map((cell, index) => index > 0 && mentions(cell.textContent, query));
  const byColumn = table.matches(".grid") && named.includes(true);
  for (const row of table.rows) {
    [...row.cells].forEach((cell, index) => (cell.hidden = byColumn && index > 0 && !named[index]));
  }
  for (const row of rows) {
    const squares = [...row.querySelectorAll("td:not([hidden]) > button")];
    for (const square of squares) square.classList.toggle("dimmed", !!state && square.dataset.state !== state);
    const hasState = !state || squares.some((square) => square.dataset.state === state);
    row.hidden = !hasState || !(byColumn || mentions(row.textContent, query));
  }
  table.closest("section").hidden = rows.every((row) => row.hidden);
  makeTabStop(table, table.querySelector("tr:not([hidden]) > td:not([hidden]) > button"));
}

document.querySelector("search").addEventListener("input", () => {
  for (const table of tables) filterTable(table, byId("text").value, byId("state").value);
  byId("nothing").hidden = tables.some((table) => !table.closest("section").hidden);
});

for (const table of tables) {
  makeTabStop(table, table.querySelector("button"));
  table.classList.toggle("narrow", table.matches(".grid") && table.rows[0].cells.length > MOST_LEVEL_HEADINGS);
  table.addEventListener("click", ({ target }) => target.matches("button") && openSquare(target.dataset));
  table.addEventListener("focusin", ({ target }) => makeTabStop(table, target));
  table.addEventListener("keydown", (event) => {
    if (!(event.key in STEPS)) return;
    event.preventDefault();
    neighbour(table, event.target, STEPS[event.key])?.focus();
  });
}
