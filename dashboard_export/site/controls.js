// Controls that read and write the address. Each has an id, by which it keeps the focus when the view is redrawn.
"use strict";

/**
 * @param {string} label
 * @param {HTMLElement} control
 * @param {string} style
 */
function field(label, control, style = "") {
  return h("label", `field ${style}`, h("span", {}, label), control);
}

/**
 * @param {string} key the setting
 * @param {Choice[]} choices
 * @param {string} chosen listed even if it is no choice, so that a filter from an old link can be seen and undone
 * @param {Settings} also the other settings that a new choice changes
 */
function selectFor(key, choices, chosen = setting(key), also = { page: "" }) {
  const listed = choices.some(([value]) => value === chosen) ? choices : [[chosen, chosen], ...choices];
  const select = h(
    "select",
    { id: `set-${key}` },
    listed.map(([value, text]) => h("option", { value, selected: value === chosen }, text)),
  );
  select.addEventListener("change", () => change({ ...also, [key]: select.value }));
  return select;
}

/**
 * @param {string[]} values
 * @returns {Choice[]}
 */
function choicesOf(values) {
  return values.map((value) => [value, value]);
}

/**
 * A filter that starts at "All". With nothing to choose between, there is none.
 * @param {string} label
 * @param {string} key
 * @param {(string | undefined)[]} values
 */
function filterFor(label, key, values) {
  const names = distinct(values);
  return (names.length > 1 || setting(key)) && field(label, selectFor(key, [["", "All"], ...choicesOf(names)]));
}

/** @param {{metric: string, hardware: string, suite?: string}[]} items */
function seriesFilters(items) {
  /** @param {"metric" | "hardware" | "suite"} key */
  const values = (key) => items.map((item) => item[key]);
  return [
    filterFor("Metric", "metric", values("metric")),
    filterFor("Hardware", "hardware", values("hardware")),
    filterFor("Suite", "suite", values("suite")),
  ];
}

/**
 * @param {string} id
 * @param {Content} text
 * @param {Settings | false} changes the settings that a click makes; false disables the button
 * @param {string} [label] the name of a button whose text is a symbol
 */
function buttonFor(id, text, changes, label) {
  const button = h(
    "button",
    { id, type: "button", "aria-disabled": !changes, "aria-label": label, title: label },
    text,
  );
  if (changes) button.addEventListener("click", () => change(changes));
  return button;
}

/**
 * @param {string} key
 * @param {string} label
 * @param {Choice[]} choices
 * @param {string} chosen
 */
function tabsFor(key, label, choices, chosen = setting(key)) {
  return h(
    "div",
    { class: "tabs", role: "group", "aria-label": label },
    choices.map(([value, text], index) =>
      h(
        "a",
        { id: `${key}-${index}`, href: addressWith({ [key]: value, page: "" }), "aria-current": value === chosen },
        text,
      ),
    ),
  );
}

/**
 * A search box, and results that follow it. Typing redraws only the results: a new box would close a phone's keyboard.
 * @param {string} example
 * @param {Content} filters
 * @param {() => Content} drawResults
 */
function searchable(example, filters, drawResults) {
  const box = h("input", {
    id: "search",
    type: "search",
    value: setting("q"),
    placeholder: `For example: ${example}`,
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
  });
  const results = h("div", "stack", drawResults());
  box.addEventListener("input", () => {
    history.replaceState(null, "", addressWith({ q: box.value, page: "" }));
    results.replaceChildren(...nodesOf(drawResults()));
    syncCharts();
  });
  return [h("div", { class: "filters", role: "search" }, field("Search", box, "wide"), filters), results];
}

/**
 * The items of the current page, and the buttons that turn it.
 * @template Item
 * @param {Item[]} items
 * @param {number} size
 * @param {string} key
 */
function paged(items, size, key = "page") {
  const pages = Math.ceil(items.length / size);
  const page = Math.max(1, Math.min(pages, parseInt(setting(key), 10) || 1));
  const [first, end] = [(page - 1) * size, Math.min(items.length, page * size)];
  const pager =
    pages > 1 &&
    h(
      "div",
      "pager row spread",
      h("span", "muted", `${formatCount(first + 1)}–${formatCount(end)} of ${formatCount(items.length)}`),
      h(
        "div",
        "row",
        buttonFor(`${key}-previous`, "Previous", page > 1 && { [key]: String(page - 1) }),
        buttonFor(`${key}-next`, "Next", page < pages && { [key]: String(page + 1) }),
      ),
    );
  return { shown: items.slice(first, end), pager };
}
