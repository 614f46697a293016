// Tables, with their order and page in the address.
"use strict";

/**
 * `sort` names a column's key; a leading "-" reverses it. Rows without a value come last either way.
 * @template Row
 * @param {Row[]} rows
 * @param {Column<Row>[]} columns
 */
function sortedRows(rows, columns) {
  const wanted = setting("sort");
  const order = columns.find(({ title }) => sortKey(title) === wanted.replace(/^-/, ""))?.order;
  if (!order) return rows;
  const direction = wanted.startsWith("-") ? -1 : 1;
  return rows
    .map((row) => ({ row, value: order(row) ?? null }))
    .sort(({ value: a }, { value: b }) => {
      if (a === null || b === null) return Number(a === null) - Number(b === null);
      return direction * (typeof a === "string" ? naturalOrder(a, String(b)) : a - Number(b));
    })
    .map(({ row }) => row);
}

/** @param {string} title */
function sortKey(title) {
  return title.toLowerCase().replaceAll(" ", "_");
}

/**
 * @template Row
 * @param {Column<Row>} column
 */
function headerCell({ title, kind, order, untitled }) {
  const attributes = { scope: "col", class: kind };
  if (!order) return h("th", attributes, h("span", untitled ? "unseen" : "", title));
  const key = sortKey(title);
  const [up, down] = [setting("sort") === key, setting("sort") === `-${key}`];
  const next = up || (kind === "number" && !down) ? `-${key}` : key;
  return h(
    "th",
    { ...attributes, "aria-sort": (up && "ascending") || (down && "descending") },
    h(
      "a",
      { id: `sort-${key}`, href: addressWith({ sort: next, page: "" }), title: "Sort" },
      title,
      up && " ↑",
      down && " ↓",
    ),
  );
}

/**
 * @template Row
 * @param {TableOptions<Row>} options
 * @param {Row[]} rows
 * @param {(Column<Row> | false)[]} wanted
 */
function table({ label, pageSize = 50, pageKey = "page", isCurrent }, rows, wanted) {
  const columns = wanted.flatMap((column) => (column ? [column] : []));
  const { shown, pager } = paged(sortedRows(rows, columns), pageSize, pageKey);
  const body = shown.map((row) =>
    h(
      "tr",
      { "aria-current": isCurrent?.(row) },
      columns.map(({ title, kind, cell, untitled }) =>
        h("td", { class: kind, "data-label": kind !== "main" && !untitled && title }, cell(row)),
      ),
    ),
  );
  return h(
    "div",
    "table-box",
    h("table", { "aria-label": label }, h("thead", {}, h("tr", {}, columns.map(headerCell))), h("tbody", {}, body)),
    pager,
  );
}

/** @type {typeof table} */
const tableCard = (options, rows, columns) => h("div", "card flush", table(options, rows, columns));

/**
 * A table under a heading of its own, or nothing if there is no row.
 * @template Row
 * @param {TableOptions<Row> & {id: string, title?: string, explanation?: Content}} options
 * @param {Row[]} rows
 * @param {Column<Row>[]} columns
 */
function tableSection(options, rows, columns) {
  const { id, label, title = label, explanation } = options;
  return rows.length > 0 && h("section", { id }, heading("h2", title, explanation), tableCard(options, rows, columns));
}
