// Gives the pages the documents of docs/reports.md: from `pawl serve`, or from a static site's scripts.
"use strict";

window.pawlData = (() => {
  const folder = window.pawlSource.folder;
  // Some documents take megabytes, so only the last few are kept.
  const MOST_KEPT = 24;
  // How long a live answer is reused: enough for one view to ask once.
  const LIVE_MILLISECONDS = 5000;
  const kept = new Map();
  const received = new Map();

  function remember(name, load) {
    let entry = kept.get(name);
    if (!entry || (!folder && performance.now() - entry.time > LIVE_MILLISECONDS)) {
      entry = { time: performance.now(), promise: load() };
      entry.promise.catch(() => kept.delete(name));
    }
    kept.delete(name);
    kept.set(name, entry);
    if (kept.size > MOST_KEPT) kept.delete(kept.keys().next().value);
    return entry.promise;
  }

  function ask(name, query) {
    const url = `api/v1/${name}${query ? `?${new URLSearchParams(query)}` : ""}`;
    return remember(url, async () => {
      const answer = await fetch(url)
        .then((response) => response.json())
        .catch(() => ({ error: "pawl serve does not answer. Start it again, and reload this page." }));
      if (answer.error) throw new Error(answer.error);
      return answer;
    });
  }

  // A page that was opened from a file may not fetch, but it may run scripts.
  function runScript(name) {
    return new Promise((resolve, reject) => {
      const script = document.createElement("script");
      script.charset = "utf-8";
      script.src = `${folder}/${name}.js`;
      script.onload = script.onerror = () => {
        script.remove();
        const text = received.get(name);
        received.delete(name);
        if (text !== undefined) resolve(text);
        else reject(new Error(`Cannot load ${folder}/${name}.js. If the site was written again, reload this page.`));
      };
      document.head.append(script);
    });
  }

  const load = (name) => remember(name, async () => JSON.parse(await runScript(name)));
  const own = (object, key) => (Object.hasOwn(object, key) ? object[key] : null);

  async function storedSeries(id) {
    const [shards, overview] = await Promise.all([load("shards"), load("overview")]);
    const shard = shards.findIndex((ids) => ids.includes(id));
    if (shard < 0) throw new Error(`There is no series '${id}'. Search for it by name.`);
    const series = (await load(`series-${shard}`)).find((entry) => entry.id === id);
    return { ...series, commits: series.commits.map((place) => overview.commits[place].commit) };
  }

  function commitOf(stored, revision) {
    const exact = own(stored.commits, revision);
    if (exact) return exact;
    const found = revision ? Object.keys(stored.commits).filter((commit) => commit.startsWith(revision)) : [];
    if (found.length === 1) return stored.commits[found[0]];
    if (found.length > 1) throw new Error(`'${revision}' begins ${found.length} commits. Give more digits.`);
    throw new Error(`This site has no run of '${revision}'. Choose a measured commit.`);
  }

  // Only pawl judges. Two commits that it has not judged get their values and ratios, in the form of a verdict.
  function sideBySide(names, base, head) {
    const blank = { base: null, head: null, change: null, interval: null, tolerance: null };
    const unjudged = { evidence: "", verdict: null, blocks: null };
    const rows = new Map();
    const notes = [];
    for (const [side, commit] of Object.entries({ base, head })) {
      if (commit.dirty) notes.push(`The ${side} was measured only with uncommitted changes.`);
      const add = (name, value) => {
        const key = `${name.id} ${name.unit}`;
        rows.set(key, { ...blank, ...unjudged, ...rows.get(key), ...name, [side]: value });
      };
      for (const { unit, series, values } of commit.units) {
        series.forEach((id, index) => {
          const factor = conversionFactor(unit, names[id].unit);
          add(factor === null ? { ...names[id], unit } : names[id], values[index] * (factor ?? 1));
        });
      }
      // Why a case did not pass matters only at the head.
      if (side === "head") for (const name of commit.not_ok) add(name, null);
    }
    const shared = [...rows.values()].filter((row) => row.base !== null && row.head !== null);
    for (const row of shared) {
      const change = row.head === row.base ? 0 : row.head / row.base - 1;
      if (Number.isFinite(change)) row.change = change;
    }
    return {
      pawl: 1,
      judged_by: "",
      passed: null,
      has_baseline: shared.length > 0,
      base: { commit: base.commit, label: base.label },
      head: { commit: head.commit, label: head.label },
      notes,
      summaries: [],
      rows: [...rows.values()],
    };
  }

  async function storedComparison(base, head) {
    const stored = await load("stored");
    const stamps = [base, head].map((revision) => commitOf(stored, revision).stamp);
    const verdict = own(stored.verdicts, stamps.join(""));
    if (verdict) return load(verdict);
    const parts = await Promise.all([load("names"), ...stamps.map((stamp) => load(`values-${stamp}`))]);
    return sideBySide(parts[0], parts[1], parts[2]);
  }

  async function storedDetails(commit, id) {
    const { stamp, has_details: hasDetails } = commitOf(await load("stored"), commit);
    return hasDetails ? own((await load(`details-${stamp}`)).series, id) : null;
  }

  const get = folder ? load : ask;
  return {
    live: !folder,
    overview: () => get("overview"),
    index: () => get("index"),
    kernels: () => get("kernels"),
    recipes: () => get("recipes"),
    series: folder ? storedSeries : (id) => ask(`series/${encodeURIComponent(id)}`),
    compare: folder ? storedComparison : (base, head) => ask("compare", { base, head }),
    details: folder
      ? storedDetails
      : async (commit, id) => own((await ask("details", { commit, series: id })).series, id),
    receive: (name, text) => received.set(name, text),
  };
})();
