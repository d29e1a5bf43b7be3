// Helpers for all of the scripts, which a page joins into one scope.

/**
 * @param {ParentNode} parent
 * @param {string} selector
 * @returns {HTMLElement[]}
 */
const all = (parent, selector) => [...parent.querySelectorAll(selector)].filter((node) => node instanceof HTMLElement);

/**
 * @param {string} tag
 * @param {string} className
 * @param {...(Node | string)} children Strings stay text.
 * @returns {HTMLElement}
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/**
 * @param {string} text
 * @param {() => void} press
 * @param {string} [name] What a symbol is called.
 * @returns {HTMLElement}
 */
function button(text, press, name) {
  const made = element("button", "", text);
  if (name) made.title = made.ariaLabel = name;
  made.addEventListener("click", press);
  return made;
}

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

/**
 * Makes one thing for each element, which lasts as long as the element does.
 * @template T
 * @param {(node: HTMLElement) => T} make
 * @returns {(node: HTMLElement) => T}
 */
function oneEach(make) {
  /** @type {WeakMap<HTMLElement, T>} */
  const made = new WeakMap();
  return (node) => {
    const thing = made.get(node) ?? make(node);
    made.set(node, thing);
    return thing;
  };
}
