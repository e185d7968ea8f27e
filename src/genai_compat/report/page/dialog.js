// The dialog that lists a square's tests.
const dialog = document.querySelector("dialog");
const PAGE = 100;
const MOST_TESTS_IN_A_COMMAND = 20;
const WORST_FIRST = ["crash", "timeout", "error", "mismatch", "fixed", "known", "tie", "unsupported", "pass"];
const PICTURE_NAMES = ["Expected (Hugging Face)", "Actual (GenAI)", "Difference"];
const UNNAMED = { suite: "own tests", model: "no model" };

function element(tag, children, properties = {}) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// A text from a result is shown as it is written. The page's own sentences are prose.
const prose = (text) => text && element("span", [text], { className: "prose" });

function facts(pairs) {
  const given = pairs.filter(([, value]) => value !== "" && value != null);
  return element("dl", given.flatMap(([name, value]) => [element("dt", [name]), element("dd", [value].flat())]));
}

async function copy(text, button) {
  button.dataset.label ??= button.textContent;
  try {
    await navigator.clipboard.writeText(text);
    button.textContent = "Copied";
  } catch {
    // A page served over plain HTTP has no clipboard.
    prompt("Copy this:", text);
  }
  button.onblur = () => (button.textContent = button.dataset.label);
}

function command(name, text) {
  const code = element("code", [text], { tabIndex: 0, onfocus: () => getSelection().selectAllChildren(code) });
  const button = element("button", ["Copy"], { ariaLive: "polite", onclick: () => copy(text, button) });
  return [name, element("div", [code, button], { className: "command", role: "group", ariaLabel: name })];
}

// A failed installation has a record, but no test.
function rerun(name, run, items) {
  const ids = items.filter(({ test }) => test.id.includes("::")).map(({ test }) => test.quoted);
  return command(name, [run.rerun, ...(ids.length ? ["--", ...ids] : [])].join(" "));
}

function commandsFor(item) {
  if (!item.run.rerun) return [];
  // The rerun leaves its result in `results`, so this works for a reader who has only the page.
  const reproducer = command("Then write a reproducer", `genai-compat repro results ${item.test.quoted} --out repro.py`);
  return [rerun("Rerun", item.run, [item]), ...(item.finding.reproducible ? [reproducer] : [])];
}

function differenceFacts({ row, position, prefix, expected, actual, margin }) {
  return [
    ["First difference", `position ${position} of row ${row}`],
    ["Hugging Face", [prefix, element("mark", [expected])]],
    ["GenAI", [prefix, element("mark", [actual])]],
    ["Margin", margin?.toPrecision(3)],
  ];
}

function picture(number, index) {
  const [src, alt] = [data.pictures[number], PICTURE_NAMES[index]];
  const absent = number === null ? "Left out to keep this page small. The result file has it." : "Not a valid picture.";
  return element("figure", [src ? element("img", [], { src, alt }) : prose(absent), element("figcaption", [prose(alt)])]);
}

function pictureFacts({ pictures, caption }) {
  return [["Pictures", [element("div", pictures.map(picture), { className: "pictures" }), prose(caption)]]];
}

function findingFacts(item, subject) {
  const { finding } = item;
  // The head of a cause's dialog has said these for all its tests.
  const issue = subject.field === "cause" ? [] : issueFacts(finding);
  return facts([
    ...(finding.difference ? differenceFacts(finding.difference) : []),
    ...(finding.pictures ? pictureFacts(finding) : []),
    ...issue,
    ["Message", finding.message],
    ...(finding.details ?? []),
    ...commandsFor(item),
    ...(subject.run ? [] : versionFacts(item.run)),
  ]);
}

function issueFacts({ known_issue, reason, advice }) {
  return [["Known issue", known_issue], ["Cause", prose(reason)], ["What to do", prose(advice)]];
}

function versionFacts(run) {
  const runtime = run.runtime_packages === run.packages ? "" : run.runtime_packages;
  return [["Cell", mainVersions(run.packages).join("  ")], ["Runtime", mainVersions(runtime).join("  ")]];
}

function testEntry(item, subject, open) {
  const place = subject.run ? [] : [" ", element("span", [item.run.name], { className: "note" })];
  const summary = element("summary", [element("b", [item.finding.kind]), " ", item.test.id, ...place]);
  const entry = element("details", [summary], { open });
  const fill = () => {
    if (entry.childElementCount > 1) return;
    const link = element("a", ["Link to this test"], { href: linkTo(subject, item) });
    entry.append(findingFacts(item, subject), link);
  };
  if (open) fill();
  entry.ontoggle = fill;
  return entry;
}

function aboutRun(run) {
  const everything = [...Object.entries(run.facts), ["Cell", run.packages], ["Runtime", run.runtime_packages]];
  return [
    facts([["Whole run", run.state], ["Problems", run.problems], ...versionFacts(run)]),
    element("details", [element("summary", ["All versions and the host"]), facts(everything)]),
  ];
}

function aboutCause(items) {
  const [{ run, finding }] = items;
  const together = items.filter((item) => item.run === run);
  const fits = run.rerun && together.length > 1 && together.length <= MOST_TESTS_IN_A_COMMAND;
  const list = (values) => element("div", [distinct(values).join(", ")], { className: "names" });
  return [
    facts([
      ...issueFacts(finding),
      ["Models", items.some(({ test }) => test.model) ? list(items.map(({ test }) => test.model)) : ""],
      ["Cells", list(items.map((item) => item.run.name))],
      ...(fits ? [rerun(`Rerun the ${together.length} in ${run.name}`, run, together)] : []),
    ]),
  ];
}

function titleOf({ run, field, value }, items) {
  if (!run) return `${items[0].finding.kind}: ${counted(items.length, "test")}`;
  return field ? `${run.name}: ${value || UNNAMED[field]}` : run.name;
}

function listTests(subject, items) {
  const search = new Search(byId("test-text").value);
  const matching = items.filter((item) => search.matches(item));
  const list = byId("tests");
  const showMore = () => {
    const start = list.childElementCount;
    list.append(...matching.slice(start, start + PAGE).map((item, index) => testEntry(item, subject, start + index === 0)));
    byId("shown").textContent = `${list.childElementCount} of ${counted(matching.length, "test")}`;
    byId("more").hidden = list.childElementCount === matching.length;
  };
  list.replaceChildren();
  showMore();
  byId("more").onclick = showMore;
}

// The worst tests come first, after the one that a link names.
function openDialog(subject, isLinked) {
  const rank = (item) => (isLinked(item) ? -1 : WORST_FIRST.indexOf(item.finding.outcome));
  const items = itemsOf(subject).toSorted((a, b) => rank(a) - rank(b));
  byId("subject").textContent = titleOf(subject, items);
  byId("about").replaceChildren(...(subject.run ? aboutRun(subject.run) : aboutCause(items)));
  byId("test-text").value = "";
  byId("test-text").oninput = () => listTests(subject, items);
  listTests(subject, items);
  dialog.showModal();
  dialog.scrollTop = 0;
}

byId("link").onclick = ({ target }) => copy(location.href, target);
