// The measured commits: their order, subjects and links.
"use strict";

/**
 * Shortens a hash to the digits that an address needs. Any other name of a commit stays whole.
 * @param {string} commit
 * @param {number} digits
 */
function abbreviated(commit, digits = 12) {
  return /^[0-9a-f]{40,64}$/.test(commit) ? commit.slice(0, digits) : commit;
}

/** @param {string} commit */
function shortHash(commit) {
  return abbreviated(commit, 7);
}

class Commits {
  /** @param {Overview} overview */
  constructor(overview) {
    this.baseline = overview.commits;
    this.all = [...overview.commits, ...overview.other_commits];
    this.url = overview.commit_url;
    /** Each baseline commit's place on a timeline. */
    this.places = new Map(this.baseline.map(({ commit }, place) => [commit, place]));
  }

  /** @param {string} name a commit or its first digits */
  find(name) {
    if (!name) return undefined;
    const matches = this.all.filter(({ commit }) => commit.startsWith(name));
    return matches.length === 1 ? matches[0] : matches.find(({ commit }) => commit === name);
  }

  /** @param {string} name */
  placeOf(name) {
    return this.places.get(name) ?? this.places.get(this.find(name)?.commit ?? "");
  }

  /** @param {number} place */
  nameAt(place) {
    return abbreviated(this.baseline[place].commit);
  }

  /** @param {string} commit */
  page(commit) {
    return this.url && this.url + encodeURIComponent(commit);
  }

  /**
   * The hash, linked to the commit's page where there is one, and the subject.
   * @param {string} commit
   */
  label(commit) {
    const subject = this.find(commit)?.subject;
    return [outsideLink(this.page(commit), h("code", "hash", shortHash(commit))), subject && ` ${subject}`];
  }
}

/**
 * A link that compares the two ends of a range.
 * @param {{good: string, bad: string}} range
 * @param {string} row the series to explain there
 */
function rangeLink({ good, bad }, row = "") {
  if (!good || !bad) return "";
  return h(
    "a",
    { href: compareAddress(good, bad, { row }), title: "Compare these commits" },
    h("code", {}, `${shortHash(good)}..${shortHash(bad)}`),
  );
}
