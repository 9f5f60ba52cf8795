// The table of contexts. Only the rows in sight exist as elements.

const ROW_HEIGHT = 24;
const table = {rows: [], picked: null, sort: null, descending: false};

const change = (title, key, width) =>
  ({title, width, type: "n", value: row => row[key], text: row => row[key] ? signed(row[key]) : "", toned: true});

// `value` is what a column sorts by. One that is empty in every row is left out.
const columns = [
  {title: "Context", width: "80px", type: "n", value: row => row.collection * 2 ** 32 + row.context, text: row => row.id},
  {title: "Method", width: "minmax(280px, 1fr)", type: "c", value: row => row.name},
  {title: "Tier", width: "96px", type: "t", value: row => row.tier},
  {title: "Kind", width: "140px", type: "t", value: row => row.kind},
  {title: "Samples", width: "80px", type: "n", value: row => row.samples},
  {title: "On changes", width: "112px", type: "n", value: row => row.edit ? row.onChanges : null,
    text: row => row.samples && row.edit ? counted(row.onChanges) || "unknown" : ""},
  {title: "Findings", width: "80px", type: "n", value: row => row.findings},
  {title: "Alike", width: "64px", type: "n", value: row => editSizes.get(row.edit) ?? null},
  {title: "Base", width: "68px", type: "n", value: row => row.base},
  change("Bytes", "bytes", "72px"),
  {...change("%", "percent", "72px"), text: row => row.percent ? `${row.percent > 0 ? "+" : ""}${row.percent.toFixed(1)}` : ""},
  change("Instrs", "instructions", "68px"),
  change("Data", "data", "60px"),
  change("GC", "gc", "52px"),
  {title: "Inlines", width: "80px", type: "n", value: row => row.gained || row.lost ? row.gained - row.lost : null,
    text: row => [row.gained && `+${row.gained}`, row.lost && `-${row.lost}`].filter(Boolean).join(" ")},
].filter(column => contexts.some(row => column.toned ? column.value(row) : column.value(row) !== null));

function cell(column, row) {
  const value = column.value(row);
  const text = column.text ? column.text(row) : column.type === "n" ? counted(value) : value;
  const made = element("span", `${column.type} ${column.toned ? tone(value) : ""}`, text);
  made.role = "gridcell";
  if (column.type !== "n")
    made.title = text;
  return made;
}

function drawRows() {
  const pane = byId("table"), first = Math.max(0, Math.floor(pane.scrollTop / ROW_HEIGHT) - 4);
  byId("rows").replaceChildren(...table.rows.slice(first, first + Math.ceil(pane.clientHeight / ROW_HEIGHT) + 8)
    .map((row, i) => {
      const made = element("div", "", ...columns.map(column => cell(column, row)));
      made.style.top = `${(first + i) * ROW_HEIGHT}px`;
      return Object.assign(made, {role: "row", ariaSelected: row === table.picked, onclick: () => pick(row, true)});
    }));
}

// A method that the reader picked goes in the address, which is then a link to it.
function pick(row, byReader) {
  const pane = byId("table"), top = table.rows.indexOf(row) * ROW_HEIGHT;
  pane.scrollTop = Math.min(top, Math.max(pane.scrollTop, top + 2 * ROW_HEIGHT - pane.clientHeight));
  if (row && byReader)
    history.replaceState(null, "", `#${row.id}`);
  else if (row !== table.picked && location.hash)
    history.replaceState(null, "", location.pathname);
  if (row !== table.picked || !row)
    showContext(row);
  table.picked = row;
  drawRows();
  if (row && byReader)
    byId("bench").scrollIntoView();
}

function stepRow(step) {
  const place = Math.max(0, Math.min(table.rows.length - 1, table.rows.indexOf(table.picked) + step));
  pick(table.rows[place], true);
}

// Rows without a value go last either way.
function sorted(rows) {
  if (!table.sort)
    return rows;
  const sign = table.descending ? -1 : 1;
  return rows.map(row => [table.sort.value(row), row])
    .sort(([a], [b]) => (a === null) - (b === null) || sign * ((a > b) - (a < b))).map(([, row]) => row);
}

function setRows(rows) {
  table.rows = sorted(rows);
  byId("rows").style.height = `${rows.length * ROW_HEIGHT}px`;
  pick(table.rows.includes(table.picked) ? table.picked : table.rows[0] ?? null, false);
}

function sortBy(column, head) {
  table.descending = table.sort === column ? !table.descending : column.type === "n" && column !== columns[0];
  table.sort = column;
  for (const other of byId("heads").children)
    other.ariaSort = other !== head ? null : table.descending ? "descending" : "ascending";
  table.picked = null;
  applyFilters();
}

function startTable() {
  byId("table").style.setProperty("--columns", columns.map(column => column.width).join(" "));
  byId("heads").append(...columns.map(column => Object.assign(
    button(column.type, event => sortBy(column, event.currentTarget), column.title), {role: "columnheader"})));
  byId("table").onscroll = drawRows;
  new ResizeObserver(drawRows).observe(byId("table"));
}
