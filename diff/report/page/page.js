// The totals, the chart, the filters and the keys.

// A bar holds the changes from its limit up to the next one's, on its side of zero.
const LIMITS = [1, 2, 4, 8, 16, 32, 64, 128, 256];
const barOf = bytes => bytes === null ? null : Math.sign(bytes) * LIMITS.filter(limit => limit <= Math.abs(bytes)).length;
const narrowing = {bar: null, edit: null};

function barText(bar) {
  const size = Math.abs(bar), from = LIMITS[size - 1], to = LIMITS[size] - 1;
  const range = from === to ? from : size < LIMITS.length ? `${from} to ${to}` : `${from} or more`;
  return bar ? `${range} bytes ${bar < 0 ? "smaller" : "larger"}` : "the same size";
}

function drawChart(rows) {
  const counts = new Map();
  for (const row of rows)
    counts.set(row.bar, (counts.get(row.bar) ?? 0) + 1);
  counts.delete(null);
  const most = Math.max(1, ...counts.values());
  [...byId("chart").children].forEach((made, i) => {
    const bar = i - LIMITS.length, count = counts.get(bar) ?? 0, column = element("i", tone(bar));
    column.style.height = `${1 + Math.ceil(64 * count / most)}px`;
    made.replaceChildren(count >= 10000 ? `${Math.round(count / 1000)}k` : String(count || ""), column,
      signed(Math.sign(bar) * LIMITS[Math.abs(bar) - 1] || 0));
    made.ariaPressed = narrowing.bar === bar;
    made.title = made.ariaLabel = `${barText(bar)}: ${counted(count)}`;
  });
}

function startChart() {
  for (const context of contexts)
    context.bar = barOf(context.bytes);
  byId("figure").hidden = !contexts.some(context => context.bar !== null);
  for (let bar = -LIMITS.length; bar <= LIMITS.length; bar++)
    byId("chart").append(button("", () => {
      narrowing.bar = narrowing.bar === bar ? null : bar;
      applyFilters();
    }));
}

function matcher() {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(word => word && word !== "-");
  const [kind, tier, collection] = ["kind", "tier", "collection"].map(id => byId(id).value);
  const has = (row, word) => word === row.id ||
    (row.searched ??= `${row.name}\n${row.failure ?? ""}`.toLowerCase()).includes(word);
  return row => (!kind || row.kind === kind) && (!tier || row.tier === tier) &&
    (!collection || collections[row.collection].name === collection) &&
    (!narrowing.edit || row.edit === narrowing.edit) &&
    words.every(word => word[0] === "-" ? !has(row, word.slice(1)) : has(row, word));
}

// The smallest method of each edit, from the most common edit.
function onePerEdit(rows) {
  const examples = new Map();
  for (const row of rows)
    if (row.edit && !(examples.get(row.edit)?.base <= row.base))
      examples.set(row.edit, row);
  return [...examples.values()].sort((a, b) => a.edit - b.edit);
}

function applyFilters() {
  const matching = contexts.filter(matcher());
  drawChart(matching);
  const rows = matching.filter(row => narrowing.bar === null || row.bar === narrowing.bar);
  setRows(byId("group").checked && !narrowing.edit ? onePerEdit(rows) : rows);
  const narrowed = [narrowing.edit && "one edit", narrowing.bar !== null && barText(narrowing.bar)].filter(Boolean);
  Object.assign(byId("clear"), {hidden: !narrowed.length, textContent: `Only ${narrowed.join(", ")} \u00d7`});
  const unlisted = report.notClean - contexts.length, bytes = rows.reduce((sum, row) => sum + row.bytes, 0);
  byId("count").textContent = `${counted(table.rows.length)} of ${counted(contexts.length)} shown` +
    (bytes ? `, ${signed(bytes)} bytes` : "") + (unlisted ? `; ${counted(unlisted)} more are not in this page` : "");
}

function filterByEdit(context) {
  narrowing.edit = narrowing.edit ? null : context?.edit;
  applyFilters();
}

function clearFilters() {
  byId("filters").reset();
  narrowing.bar = narrowing.edit = null;
  applyFilters();
}

function fillChoices(id, all, valueOf) {
  const values = [...new Set(contexts.map(valueOf))].sort();
  byId(id).append(new Option(all, ""), ...values.map(value => new Option(value, value)));
  byId(id).hidden = values.length < 2;
}

function startFilters() {
  fillChoices("kind", "All kinds", row => row.kind);
  fillChoices("tier", "All tiers", row => row.tier);
  fillChoices("collection", "All collections", row => collections[row.collection].name);
  byId("grouping").hidden = !editSizes.size;
  byId("filters").oninput = () => {
    table.picked = null;
    applyFilters();
  };
  byId("filters").onsubmit = event => {
    event.preventDefault();
    byId("table").focus();
  };
  byId("clear").onclick = () => {
    narrowing.bar = narrowing.edit = null;
    applyFilters();
  };
}

function sectionTable({types, cells}) {
  const made = element("table");
  cells.forEach((text, i) => {
    const column = i % types.length, isHeading = i < types.length;
    const isLink = !isHeading && "xe".includes(types[column]), style = "tc".includes(types[column]) ? types[column] : "n";
    (column ? made.lastChild : made.appendChild(element("tr")))
      .append(element(isHeading ? "th" : "td", style, isLink ? link(`#${text}`, text) : text));
  });
  return made;
}

function toggleSection(section, tab) {
  const opening = tab.ariaExpanded !== "true";
  for (const other of byId("tabs").children)
    other.ariaExpanded = opening && other === tab;
  byId("section").replaceChildren(opening ? sectionTable(section) : "");
}

function drawTotals() {
  const totals = report.totals;
  document.title = byId("headline").textContent = report.verdict;
  byId("remarks").textContent = report.remarks.join(" ") +
    (report.cure ? ` To record the missed answers: ${report.cure}` : "");
  const tiles = report.twoSides ?
    [["compared", totals.compared], ["differing", totals.differing], ["smaller", totals.improved, "good"],
      ["larger", totals.regressed, "bad"]] :
    [["replayed", totals.compared], ["matching", totals.matching]];
  for (const [name, count, className] of [...tiles, ["missed", totals.missed], ["failed", totals.failed, "bad"]])
    byId("tiles").append(element("div", "", element("b", count && className, counted(count)), name));
  for (const section of report.sections) {
    const {title, subtitle} = section;
    const tab = button("", () => toggleSection(section, tab), title, subtitle ? element("span", "note", ` ${subtitle}`) : "");
    byId("tabs").append(tab);
    tab.ariaExpanded = false;
    if (title === "Overall" && !contexts.length)
      tab.click();
  }
}

function followLink(hash) {
  const context = contexts.find(row => `#${row.id}` === hash);
  if (context && !table.rows.includes(context))
    clearFilters();
  if (context)
    pick(context, true);
}

const KEYS = {
  j: () => stepRow(1), k: () => stepRow(-1), n: () => stepChange(1), p: () => stepChange(-1), a: toggleWhole,
  e: () => filterByEdit(table.picked), g: () => byId("group").click(), "/": () => byId("search").select(),
};
const TABLE_STEPS = {ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, End: Infinity, Home: -Infinity};

function pressKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey)
    return;
  if (event.key === "Escape") {
    clearFilters();
    byId("table").focus({preventScroll: true});
  } else if (event.target === byId("table") && event.key in TABLE_STEPS) {
    stepRow(TABLE_STEPS[event.key]);
  } else if (event.key in KEYS && !event.target.matches("#search, select")) {
    KEYS[event.key]();
  } else {
    return;
  }
  event.preventDefault();
}

drawTotals();
startChart();
startFilters();
startTable();
byId("bench").hidden = !contexts.length;
const linked = location.hash;
applyFilters();
followLink(linked);
addEventListener("hashchange", () => followLink(location.hash));
addEventListener("keydown", pressKey);
