// Making elements. Only HTML that Python has made from Markdown is ever parsed.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string)[]} children
 */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** @param {string} text @param {Record<string, string>} values For its placeholders. */
export function filled(text, values) {
  return text.replace(/\{(\w+)\}/g, (whole, name) => values[name] ?? whole);
}

/**
 * @param {string} html
 * @param {string[]} pictures The address of each.
 * @param {Record<string, string>} values For its placeholders. They stay text.
 */
export function documentOf(html, pictures, values = {}) {
  const made = element("div");
  made.innerHTML = html;
  for (const image of made.querySelectorAll("img")) {
    if (pictures.length) image.src = pictures[Number(image.dataset.picture)];
  }
  const texts = document.createTreeWalker(made, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    texts.currentNode.textContent = filled(texts.currentNode.textContent ?? "", values);
  }
  return made;
}
