// The one way this page builds elements. Strings become text nodes, never markup.

const SVG_NAMESPACE = "http://www.w3.org/2000/svg";

const isShown = (child) => child !== null && child !== undefined && child !== false;

/** Replace an element's children. Arrays are flattened; null and false are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isShown));
  return element;
}

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    // The content policy forbids style attributes but allows the style object.
    else if (name === "style") Object.assign(element.style, value);
    else if (isShown(value)) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

const isAttributes = (value) => value?.constructor === Object;

function elementFactories(create) {
  const factory =
    (tag) =>
    (...args) =>
      build(create(tag), isAttributes(args[0]) ? args.shift() : {}, args);
  return new Proxy({}, { get: (_, tag) => factory(tag) });
}

/** `html.p({ class: "hint" }, "text", child)`; the attributes are optional. */
export const html = elementFactories((tag) => document.createElement(tag));
export const svg = elementFactories((tag) => document.createElementNS(SVG_NAMESPACE, tag));
