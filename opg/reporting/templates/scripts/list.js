// Sorts and filters the list. Only a page of rows is ever laid out, which keeps a long list quick.

const PAGE_ROWS = 100;
const rows = all("tr", byId("rows").content).map((element) => ({
  element,
  texts: [element.dataset.study, ...[...element.cells].slice(1).map((cell) => cell.textContent)],
  link: element.querySelector("a")?.getAttribute("href"),
  progress: element.dataset.progress,
  isRepeat: "repeat" in element.dataset,
}));
const headers = all("#studies thead th");
const filters = all("#filters [name]");
const compareTexts = new Intl.Collator(undefined, { numeric: true }).compare;
const memory = `list ${location.href}`;
const state = recall("sessionStorage", memory) ?? {
  column: null,
  descending: false,
  page: 0,
  filters: {},
};
let shown = rows;

function passes(row) {
  const { name = "", progress = "", has = "" } = state.filters;
  return (
    row.texts[0].toLowerCase().includes(name.toLowerCase()) &&
    (!progress ||
      (progress === "unfinished" ? row.progress !== "finished" : row.progress === progress)) &&
    (!has || (has === "repeat" ? row.isRepeat : Number(row.texts[has]) > 0))
  );
}

function drawList() {
  const { column, descending } = state;
  shown = rows.filter(passes);
  if (column !== null)
    shown.sort((a, b) => (descending ? -1 : 1) * compareTexts(a.texts[column], b.texts[column]));
  const lastPage = Math.max(Math.ceil(shown.length / PAGE_ROWS) - 1, 0);
  state.page = Math.min(state.page, lastPage);
  const first = state.page * PAGE_ROWS;
  const page = shown.slice(first, first + PAGE_ROWS);
  byId("studies").tBodies[0].replaceChildren(...page.map((row) => row.element));
  byId("range").textContent = page.length
    ? `${first + 1} to ${first + page.length} of ${shown.length}`
    : "No study matches";
  byId("earlier").disabled = state.page === 0;
  byId("later").disabled = state.page === lastPage;
  headers.forEach((header, place) =>
    header.setAttribute(
      "aria-sort",
      place !== column ? "none" : descending ? "descending" : "ascending",
    ),
  );
  remember("sessionStorage", memory, state);
}

function update(changes) {
  Object.assign(state, { page: 0 }, changes);
  drawList();
}

// The studies' pages go on in this order.
function rememberQueue() {
  const open = shown.filter((row) => row.link && !row.isRepeat);
  remember(
    "sessionStorage",
    "queue",
    open.map((row) => ({
      href: new URL(row.link, location).href,
      finished: row.progress === "finished",
    })),
  );
}

function start() {
  const open = shown.filter((row) => row.link);
  const row = open.find((each) => each.progress !== "finished") ?? open[0];
  if (row) location.href = row.link;
}

for (const input of filters) {
  input.value = state.filters[input.name] ?? "";
  input.addEventListener("input", () =>
    update({ filters: { ...state.filters, [input.name]: input.value } }),
  );
}
headers.forEach((header, column) => {
  const descending = () =>
    state.column === column ? !state.descending : header.classList.contains("count");
  header.addEventListener("click", () => update({ column, descending: descending() }));
});
byId("earlier").addEventListener("click", () => update({ page: state.page - 1 }));
byId("later").addEventListener("click", () => update({ page: state.page + 1 }));
byId("start").addEventListener("click", start);
addEventListener("pagehide", rememberQueue);
drawList();
