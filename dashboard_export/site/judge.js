// Compares two commits of a static site, from dashboard_export/documents/snapshots.cpp. It gives a verdict only where
// `pawl compare` is sure to give the same one, and a test holds it to that.
"use strict";

window.pawlJudge = (() => {
  // As in regress/judge/row.cpp.
  const ROUNDING_SLACK = 1e-12;
  const UNJUDGED = "only pawl compare can judge this";

  function entriesOf(kinds, side) {
    return side.runs.flatMap((run) => run.kinds.map((kind, i) => ({ kind: kinds[kind], value: run.values[i], run })));
  }

  const hardwareOf = (side) => new Set(side.runs.map((run) => run.hardware));
  const isPlain = (entry) => entry.kind.tolerance !== null;

  function environmentChange(base, head) {
    if (base.hardware !== head.hardware) return `The hardware differs: ${base.hardware} → ${head.hardware}`;
    const changes = Object.entries(head.toolchain)
      .filter(([part, version]) => Object.hasOwn(base.toolchain, part) && base.toolchain[part] !== version)
      .map(([part, version]) => `${part} ${base.toolchain[part]} → ${version}`);
    return changes.length > 0 ? `The toolchain changed: ${changes.join(", ")}` : "";
  }

  function compareValues(base, head, notes) {
    const { tolerance, better, decibels, evidence } = head.kind;
    const ratio = head.value === base.value ? 0 : head.value / base.value - 1;
    const change = !Number.isFinite(ratio) ? null : Math.abs(ratio) < ROUNDING_SLACK ? 0 : ratio;
    let verdict = head.value > base.value === (better === "lower") ? "regressed" : "improved";
    if (head.kind.undirected) verdict = "inconclusive";
    const environment = environmentChange(base.run, head.run);
    if (environment) {
      notes.add(`${environment}. Changes across that are blamed on no commit.`);
      verdict = "inconclusive";
    }
    if (Math.abs(decibels ? head.value - base.value : ratio) <= tolerance + ROUNDING_SLACK) verdict = "unchanged";
    return {
      base: base.value,
      change,
      interval: change === null ? null : [change, change],
      evidence: base.kind.evidence === "exact" ? evidence : "tolerance",
      verdict,
    };
  }

  // `before` is what the base has of the same case.
  function decide(head, before, notes) {
    const { metric, unit, better, undirected, fails, skipped } = head.kind;
    const note = (head.kind.note ?? "").replace("; also at the base", "");
    if (fails && before.every(isPlain)) return { verdict: "failed", note };
    if (skipped) return { verdict: before.every((entry) => entry.kind.skipped) ? "inconclusive" : "missing", note };
    if (!isPlain(head)) return { note: note ? `${note}; ${UNJUDGED}` : UNJUDGED };
    if (before.length === 0) return { verdict: "new" };
    const base = before.find((entry) => entry.kind.metric === metric);
    if (!base || !isPlain(base)) return { note: `the base has no value; ${UNJUDGED}` };
    if (base.kind.unit !== unit || base.kind.better !== better || base.kind.undirected !== undirected) {
      return { note: `the base has another unit or direction; ${UNJUDGED}` };
    }
    return compareValues(base, head, notes);
  }

  function rowOf(entry, decision) {
    const { decibels, undirected, fails, skipped, note, ...named } = entry.kind;
    const blank = { base: null, head: entry.value, change: null, interval: null, verdict: null, blocks: null };
    return { ...named, ...blank, ...decision };
  }

  return (kinds, base, head) => {
    // Two commits with one hardware each are put side by side, even if it differs.
    const isLone = hardwareOf(base).size === 1 && hardwareOf(head).size === 1;
    const caseOf = ({ kind }) => JSON.stringify([isLone ? "" : kind.hardware, kind.name, kind.params, kind.version]);
    const cases = new Map();
    for (const entry of entriesOf(kinds, base)) cases.set(caseOf(entry), [...(cases.get(caseOf(entry)) ?? []), entry]);

    const notes = new Set();
    const entries = entriesOf(kinds, head);
    const rows = entries.map((entry) => rowOf(entry, decide(entry, cases.get(caseOf(entry)) ?? [], notes)));
    const seriesOf = (entry) => caseOf(entry) + entry.kind.metric;
    const present = new Set(entries.map(seriesOf));
    const absent = [...cases.values()].flat().filter((entry) => isPlain(entry) && !present.has(seriesOf(entry)));
    if (absent.length > 0) {
      notes.add(`The head has no value for ${absent.length} series of the base; pawl compare tells if any is missing.`);
    }
    for (const [name, side] of Object.entries({ base, head })) {
      if (side.dirty) notes.add(`The ${name} was measured only with uncommitted changes.`);
    }
    return {
      pawl: 1,
      judged_by: "browser",
      passed: null,
      has_baseline: isLone || [...hardwareOf(head)].some((name) => hardwareOf(base).has(name)),
      base: { commit: base.commit, label: base.label },
      head: { commit: head.commit, label: head.label },
      notes: [...notes],
      summaries: [],
      rows,
    };
  };
})();
