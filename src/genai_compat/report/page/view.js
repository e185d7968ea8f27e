// The address after "#" says what the page shows, so every view has a link and Back works.
// It holds names and not positions, so that a link also fits the next night's report.
const FILTERS = { filter: byId("text"), state: byId("state") };
// Browsers limit how often a page may rewrite its address.
const TYPING_PAUSE = 120;
let applied = ["", ""];
let typing;

function link(fields = {}) {
  const filters = Object.entries(FILTERS).map(([name, input]) => [name, input.value]);
  return `#${new URLSearchParams([...filters.filter(([, value]) => value), ...Object.entries(fields)])}`;
}

function linkTo({ run, field, value }, item) {
  const place = item?.run ?? run;
  return link({ ...(place && { run: place.name }), ...(field && { [field]: value }), ...(item && { test: item.test.id }) });
}

function subjectIn(view) {
  const field = ["cause", "model", "suite"].find((name) => view.has(name));
  const value = view.get(field);
  if (field === "cause") return itemsByCause.has(value) && { field, value };
  const run = runs.find((each) => each.name === view.get("run"));
  return run && { run, field, value };
}

function applyFilters() {
  const values = Object.values(FILTERS).map((input) => input.value);
  if (values.some((value, index) => value !== applied[index])) filterTables(...(applied = values));
}

function showView() {
  const view = new URLSearchParams(location.hash.slice(1));
  for (const [name, input] of Object.entries(FILTERS)) input.value = view.get(name) ?? "";
  // A state that this report lacks leaves no option selected.
  FILTERS.state.value ||= "";
  applyFilters();
  const subject = subjectIn(view);
  byId("stale").hidden = !!subject || !(view.has("run") || view.has("cause"));
  if (subject) openDialog(subject, ({ run, test }) => test.id === view.get("test") && run.name === view.get("run"));
  else dialog.close();
  if (view.has("section")) byId(view.get("section"))?.scrollIntoView();
}

function go(hash) {
  clearTimeout(typing);
  if (hash !== location.hash) history.pushState(null, "", hash);
  showView();
}

document.querySelector("search").addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(() => {
    history.replaceState(null, "", link());
    applyFilters();
  }, TYPING_PAUSE);
});

document.addEventListener("click", (event) => {
  const { target } = event;
  if (target.matches("td > button")) go(linkTo(subjectOf(target)));
  if (target.matches("a[href^='#section=']") && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    go(link({ section: target.hash.split("=")[1] }));
  }
});

dialog.addEventListener("close", () => {
  const isStillNamed = subjectIn(new URLSearchParams(location.hash.slice(1)));
  if (isStillNamed && !dialog.open) history.pushState(null, "", link());
});
addEventListener("popstate", showView);
showView();
