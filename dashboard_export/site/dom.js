// Builds elements. A string always becomes a text node, so these functions parse no name or subject as markup.
"use strict";

/**
 * @param {Content} content
 * @returns {(Node | string)[]}
 */
function nodesOf(content) {
  if (Array.isArray(content)) return content.flatMap(nodesOf);
  return content ? [content] : [];
}

/**
 * @template {Element} Made
 * @param {Made} element
 * @param {Attributes} attributes those that are false or undefined are left out
 * @param {Content} content
 */
function filled(element, attributes, content) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false && value !== undefined) element.setAttribute(name, String(value));
  }
  element.append(...nodesOf(content));
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes | string} attributes or only the class
 * @param {Content[]} content
 */
function h(tag, attributes = {}, ...content) {
  const named = typeof attributes === "string" ? { class: attributes } : attributes;
  return filled(document.createElement(tag), named, content);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {Content[]} content
 */
function svg(tag, attributes, ...content) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, content);
}

/**
 * A link out of the dashboard; only the content, unless the address is on the web.
 * @param {string} url
 * @param {Content} content
 * @param {string} [style]
 */
function outsideLink(url, content, style) {
  return /^https?:\/\//i.test(url) ? h("a", { href: url, rel: "noreferrer", class: style }, content) : content;
}

/**
 * @param {"h1" | "h2" | "h3"} level
 * @param {Content} title
 * @param {Content} [explanation]
 */
function heading(level, title, explanation) {
  return h("div", "heading", h(level, {}, title), explanation && h("p", "muted", explanation));
}

/** @param {[string, Content][]} pairs */
function facts(pairs) {
  return h(
    "dl",
    "facts",
    pairs.map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))),
  );
}

/**
 * What stands in for a view that has nothing to show.
 * @param {string} title
 * @param {Content} explanation
 * @param {string[]} [commands] to run
 */
function notice(title, explanation, commands) {
  return h(
    "section",
    "card notice",
    heading("h1", title, explanation),
    commands && h("pre", { tabindex: 0 }, commands.join("\n")),
  );
}

/** @param {string} text */
function nothingHere(text) {
  return h("p", "card muted", text);
}
