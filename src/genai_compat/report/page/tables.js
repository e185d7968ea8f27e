// The tables: their squares' names, the keyboard, the filter and the headings.
const tables = [...document.querySelectorAll("table")];
const MOST_LEVEL_HEADINGS = 8;
const meanings = Object.fromEntries([...byId("state").options].map((option) => [option.value, option.text]));

const bodyRows = (table) => [...table.tBodies[0].rows];
const headings = (table) => [...table.rows[0].cells].map((cell) => cell.textContent);
const squaresIn = (row) => [...row.querySelectorAll("td:not([hidden]) > button")];

function describeGrid(table) {
  const columns = headings(table);
  let hasCounts = false;
  for (const row of bodyRows(table)) {
    [...row.cells].forEach(({ firstElementChild: square }, column) => {
      if (!square) return;
      const count = square.textContent.split(" ")[1];
      const tally = count ? `, ${count.replace("/", " of ")} tests agree` : "";
      square.ariaLabel = `${row.cells[0].textContent}, ${columns[column]}: ${meanings[square.dataset.state]}${tally}`;
      hasCounts ||= !!count;
    });
  }
  table.classList.toggle("narrow", !hasCounts && columns.length > MOST_LEVEL_HEADINGS);
}

function describeList(table) {
  const columns = headings(table);
  for (const row of bodyRows(table)) {
    // A phone shows each row as a card, with these in place of the headings.
    [...row.cells].forEach((cell, column) => (cell.dataset.label = columns[column]));
    for (const square of squaresIn(row)) {
      square.ariaLabel = `${counted(itemsOf(subjectOf(square)).length, "test")}: ${row.cells[1].textContent}`;
      table.classList.add("causes");
    }
  }
}

// The keyboard: a table is one tab stop, and the arrow keys move within it.

function makeTabStop(table, square) {
  table.querySelector("[tabindex='0']")?.setAttribute("tabindex", "-1");
  square?.setAttribute("tabindex", "0");
}

// Up and down go to the nearest square of the next row, so that blank pairs cut none off.
function squareAfter(key, square, table) {
  const rows = bodyRows(table).filter((row) => !row.hidden && row.querySelector("td:not([hidden]) > button"));
  const row = square.closest("tr");
  const beside = squaresIn(row);
  const distance = (other) => Math.abs(other.parentNode.cellIndex - square.parentNode.cellIndex);
  const nearestIn = (other) => (other ? squaresIn(other).sort((a, b) => distance(a) - distance(b))[0] : square);
  const moves = {
    ArrowLeft: () => beside[beside.indexOf(square) - 1] ?? square,
    ArrowRight: () => beside[beside.indexOf(square) + 1] ?? square,
    ArrowUp: () => nearestIn(rows[rows.indexOf(row) - 1]),
    ArrowDown: () => nearestIn(rows[rows.indexOf(row) + 1]),
    Home: () => beside[0],
    End: () => beside.at(-1),
  };
  return moves[key]?.();
}

function moveFocus(event, table) {
  const isPlain = event.target.matches("button") && !(event.altKey || event.ctrlKey || event.metaKey);
  const next = isPlain && squareAfter(event.key, event.target, table);
  if (!next) return;
  event.preventDefault();
  next.focus({ preventScroll: true });
  // The headings stay in view, and would cover a square that is only just in view too.
  const { offsetHeight, offsetWidth } = table.rows[0].cells[0];
  next.style.scrollMargin = `${offsetHeight + 8}px 8px 8px ${table.matches(".grid") ? offsetWidth + 8 : 8}px`;
  next.scrollIntoView({ block: "nearest", inline: "nearest" });
}

// The filter reads the tests behind a square, since the text of a row leaves some of them out.

function hide(node, hidden) {
  if (node.hidden !== hidden) node.hidden = hidden;
}

const hasState = (square, state) => !state || square?.dataset.state === state;
const holds = (square, search, wanted) => !wanted || itemsOf(subjectOf(square)).some((item) => search.matches(item, wanted));

function filterList(table, search, state) {
  for (const row of bodyRows(table)) {
    const square = row.querySelector("button");
    const text = () => [row.dataset.unabridged, ...[...row.cells].map((cell) => cell.textContent)].join(" ");
    const matches = square ? holds(square, search, search.everything) : search.wordsIn(text()) === search.everything;
    hide(row, !(matches && hasState(square, state)));
  }
}

// A word that is in some heading picks those rows or columns. Any other is looked for in the tests.
function filterGrid(table, search, state) {
  const rows = bodyRows(table);
  const inRows = rows.map((row) => search.wordsIn(row.cells[0].textContent));
  const inColumns = headings(table).map((text, column) => (column ? search.wordsIn(text) : 0));
  const inHeadings = [...inRows, ...inColumns].reduce((all, bits) => all | bits);
  const columns = new Set([0]);
  rows.forEach((row, index) => {
    let found = false;
    [...row.cells].forEach(({ firstElementChild: square }, column) => {
      if (!square) return;
      const isHeaded = (inRows[index] | inColumns[column]) === inHeadings;
      const matches = isHeaded && hasState(square, state) && holds(square, search, search.everything & ~inHeadings);
      square.classList.toggle("dimmed", !matches);
      if (matches) columns.add(column);
      found ||= matches;
    });
    hide(row, !found);
  });
  for (const row of table.rows) {
    if (!row.hidden) [...row.cells].forEach((cell, column) => hide(cell, search.everything > 0 && !columns.has(column)));
  }
}

function filterTables(query, state) {
  const search = new Search(query);
  for (const table of tables) {
    (table.matches(".grid") ? filterGrid : filterList)(table, search, state);
    const section = table.closest("section");
    hide(section, bodyRows(table).every((row) => row.hidden));
    hide(document.querySelector(`nav [href$='=${section.id}']`), section.hidden);
    makeTabStop(table, table.querySelector("tr:not([hidden]) > td:not([hidden]) > button"));
  }
  byId("nothing").hidden = tables.some((table) => !table.closest("section").hidden);
}

// A grid that is wider than the window scrolls in a box, whose top may itself leave the window.

const boxes = tables.map((table) => table.parentNode);
const resized = new ResizeObserver(() => {
  const wide = boxes.map((box) => box.firstElementChild.offsetWidth > box.offsetWidth);
  requestAnimationFrame(() => {
    boxes.forEach((box, index) => box.classList.toggle("wide", wide[index]));
    keepHeadingsInView();
  });
});

function keepHeadingsInView() {
  const hiddenAbove = boxes.map((box) => (box.matches(".wide") ? Math.max(-box.getBoundingClientRect().top, 0) : 0));
  tables.forEach((table, index) => (table.tHead.style.top = `${Math.min(hiddenAbove[index], innerHeight)}px`));
}

addEventListener("scroll", keepHeadingsInView);
resized.observe(document.body);
for (const table of tables) {
  (table.matches(".grid") ? describeGrid : describeList)(table);
  for (const square of table.querySelectorAll("button")) square.tabIndex = -1;
  makeTabStop(table, table.querySelector("button"));
  resized.observe(table);
  table.addEventListener("focusin", ({ target }) => makeTabStop(table, target));
  table.addEventListener("keydown", (event) => moveFocus(event, table));
  table.addEventListener("pointerover", ({ target }) => target.matches("button") && (target.title = target.ariaLabel));
}
