// The runs, as page_data.py stores them. An "item" is one test in one run, with its finding.
// Text from a result file enters the page only as text nodes, never as markup.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const selectors = JSON.parse(byId("selectors").textContent);

const tests = data.tests.map(([id, suite, model, quoted = `'${id}'`], number) => ({ id, suite, model, quoted, number }));
const findings = data.findings.map(withTexts);
const runs = data.runs.map((run, number) => ({ ...run, found: data.foundInRuns[number] }));
const testsBy = { suite: Map.groupBy(tests, (test) => test.suite), model: Map.groupBy(tests, (test) => test.model) };
const itemsByCause = Map.groupBy(runs.flatMap(itemsWithCause), (item) => item.finding.cause);

function withTexts(finding) {
  const texts = ["message", "reason", "advice", "caption"].map((name) => [name, data.texts[finding[name] ?? 0]]);
  return { ...finding, ...Object.fromEntries(texts) };
}

function itemsIn(run, chosen) {
  const present = chosen.filter((test) => run.found[test.number] >= 0);
  return present.map((test) => ({ run, test, finding: findings[run.found[test.number]] }));
}

function itemsWithCause(run) {
  return itemsIn(run, tests.filter((test) => findings[run.found[test.number]]?.cause));
}

// A subject is what a square stands for: a run, a suite or a model in it, or a cause in all runs.
function subjectOf(square) {
  const [run, selector] = square.dataset.of.split(" ");
  const [field, value] = selectors[selector] ?? [];
  return { run: field === "cause" ? undefined : runs[run], field, value };
}

function itemsOf({ run, field, value }) {
  if (field === "cause") return itemsByCause.get(value) ?? [];
  return itemsIn(run, field ? (testsBy[field].get(value) ?? []) : tests);
}

function mainVersions(packages) {
  return packages.split("\n").filter((line) => data.mainPackages.includes(line.split("==")[0]));
}

const distinct = (values) => [...new Set(values)].filter(Boolean);
const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
