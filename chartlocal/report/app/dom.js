// DOM helpers. Text only ever enters the page as text nodes.

/** @returns {any} */
export function getElement(id) {
  return document.getElementById(id);
}

/** @returns {any} */
export function createHtml(tag, attributes = {}, ...children) {
  return populate(document.createElement(tag), attributes, children);
}

/** @returns {any} */
export function createSvg(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  return populate(element, attributes, children);
}

/** Like `replaceChildren`, for lists that may be too long to pass as arguments. */
export function setChildren(element, children) {
  const fragment = new DocumentFragment();
  for (const child of children) fragment.append(child);
  element.replaceChildren(fragment);
}

export function showNotice(text, { isError = false } = {}) {
  getElement("notice").textContent = text;
  getElement("notice").classList.toggle("error", isError);
}

/** Return the position of a pointer event in the user coordinates of `svg`. */
export function getEventPosition(svg, event) {
  const point = new DOMPoint(event.clientX, event.clientY);
  const { x, y } = point.matrixTransform(svg.getScreenCTM().inverse());
  return { x, y };
}

function populate(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    // The server's Content-Security-Policy blocks `style` attributes.
    if (name === "style") Object.assign(element.style, value);
    else if (value != null) element.setAttribute(name, value);
  }
  element.append(...children.filter((child) => child != null));
  return element;
}
