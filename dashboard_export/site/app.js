// Shows the view that the address names.
"use strict";

(() => {
  /** @type {Map<string, View>} */
  const VIEWS = new Map([
    ["", overviewView],
    ["series", (site) => (currentRoute().id ? seriesView(site) : browseView(site))],
    ["compare", compareView],
    ["kernels", kernelsView],
    ["recipes", recipesView],
  ]);

  /** @param {string} id */
  const part = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
  const main = part("view");
  /** @type {Promise<Site> | undefined} */
  let site;
  /** @type {ReturnType<typeof currentRoute> | undefined} */
  let shown;
  let newestRequest = 0;

  async function loadSite() {
    const overview = await pawlData.overview();
    part("project").textContent = overview.project;
    part("footer").textContent =
      `${pawlData.live ? "Read from the store" : "Written"} by pawl on ${formatTime(overview.generated, "minute")}`;
    for (const link of document.querySelectorAll("nav a:not([data-view=''])"))
      link.toggleAttribute("hidden", !overview.views.includes(link.getAttribute("data-view") ?? ""));
    return { overview, commits: new Commits(overview) };
  }

  /** @param {string} name */
  async function drawView(name) {
    const back = h("a", { href: "#/" }, "Go to the overview.");
    try {
      const view = VIEWS.get(name);
      const loaded = await (site ?? (site = loadSite()));
      return view ? await view(loaded) : notice("There is no such page", back);
    } catch (error) {
      // A fault in the page itself belongs in the console too.
      if (error instanceof Error && error.name !== "Error") console.error(error);
      return notice("This page could not be shown", [
        h("span", { role: "alert" }, error instanceof Error ? error.message : String(error)),
        " ",
        back,
      ]);
    }
  }

  /**
   * A new page starts at its top. Within one, the focus stays on its control, unless a setting reveals something.
   * @param {ReturnType<typeof currentRoute>} route
   * @param {string} focused
   */
  function placeFocus(route, focused) {
    if (!shown) return;
    if (isNewPage(route)) {
      main.focus({ preventScroll: true });
      scrollTo(0, 0);
      return;
    }
    const revealed = /** @type {HTMLElement | null} */ (main.querySelector("[data-reveal]"));
    const key = revealed?.dataset.reveal ?? "";
    if (revealed && route.query.get(key) !== shown.query.get(key)) {
      revealed.focus({ preventScroll: true });
      revealed.scrollIntoView({ block: "nearest" });
    } else if (focused) {
      document.getElementById(focused)?.focus({ preventScroll: true });
    }
  }

  /** @param {ReturnType<typeof currentRoute>} route */
  function isNewPage({ view, id }) {
    return view !== shown?.view || id !== shown.id;
  }

  async function show() {
    const route = currentRoute();
    // A live store may have gained commits.
    if (pawlData.live && isNewPage(route)) site = undefined;
    const request = ++newestRequest;
    main.setAttribute("aria-busy", "true");
    const content = await drawView(route.view);
    if (request !== newestRequest) return;
    const [focused, scrolled] = [document.activeElement?.id ?? "", scrollY];
    main.replaceChildren(...nodesOf(content));
    syncCharts();
    scrollTo(0, scrolled);
    placeFocus(route, focused);
    shown = route;
    for (const link of document.querySelectorAll("nav a")) {
      if (link.getAttribute("data-view") === route.view) link.setAttribute("aria-current", "page");
      else link.removeAttribute("aria-current");
    }
    document.title = [main.querySelector("h1")?.textContent, part("project").textContent, "pawl"]
      .filter(Boolean)
      .join(" · ");
    main.setAttribute("aria-busy", "false");
  }

  /** @param {KeyboardEvent} event */
  function searchOnSlash(event) {
    if (event.key !== "/" || event.ctrlKey || event.metaKey || event.altKey || event.target instanceof HTMLInputElement)
      return;
    event.preventDefault();
    if (document.getElementById("search")) {
      part("search").focus();
      return;
    }
    history.pushState(null, "", "#/series");
    show().then(() => document.getElementById("search")?.focus());
  }

  const themes = /** @type {HTMLSelectElement} */ (part("theme"));
  themes.value = theme.choice();
  themes.addEventListener("change", () => theme.choose(themes.value));
  part("skip").addEventListener("click", () => main.focus());
  addEventListener("keydown", searchOnSlash);
  addEventListener("hashchange", show);
  addEventListener("themechange", show);
  show();
})();
