// Brings the page up to date with a document, by changing only what differs from the
// document before. So focus, scrolling, typed text and all that the other scripts
// have added stay as they are.

/** A node of the page, with what the last document said of it. */
class Mirror {
  /** @param {Node} node It is still as its document had it. */
  constructor(node) {
    this.node = node;
    this.attributes = attributesOf(node);
    /** @type {Map<string, Mirror>} */
    this.children = new Map([...childrenOf(node)].map(([key, child]) => [key, new Mirror(child)]));
  }

  /** @param {Node} sent It gives up those of its children that are new. */
  patch(sent) {
    const { node } = this;
    if (!(node instanceof Element)) {
      if (node.nodeValue !== sent.nodeValue) node.nodeValue = sent.nodeValue;
      return;
    }
    const attributes = attributesOf(sent);
    for (const name of this.attributes.keys()) {
      if (!attributes.has(name)) node.removeAttribute(name);
    }
    for (const [name, value] of attributes) {
      if (value !== this.attributes.get(name)) node.setAttribute(name, value);
    }
    this.attributes = attributes;
    this.patchChildren(node, childrenOf(sent));
  }

  /**
   * @param {Element} parent
   * @param {Map<string, Node>} wanted
   */
  patchChildren(parent, wanted) {
    const before = this.children;
    for (const [key, { node }] of before) {
      if (!wanted.has(key)) node.parentNode?.removeChild(node);
    }
    const kept = [...before.keys()].filter((key) => wanted.has(key));
    this.children = new Map();
    /** @type {Node | undefined} */
    let previous;
    for (const [key, sent] of wanted) {
      const child = before.get(key) ?? new Mirror(sent);
      if (child.node !== sent) child.patch(sent);
      // To move a node takes its focus away, so those that are in order stay put.
      const place = kept.indexOf(key);
      if (place !== 0) parent.insertBefore(child.node, previous ? previous.nextSibling : parent.firstChild);
      if (place >= 0) kept.splice(place, 1);
      this.children.set(key, child);
      previous = child.node;
    }
  }
}

/**
 * @param {Node} node
 * @returns {Map<string, string>}
 */
const attributesOf = (node) => new Map(node instanceof Element ? [...node.attributes].map(({ name, value }) => [name, value]) : []);

/**
 * Names each child by its id, key or first class, and by its turn among those alike.
 * @param {Node} parent
 * @returns {Map<string, Node>}
 */
function childrenOf(parent) {
  const children = new Map();
  /** @type {Map<string, number>} */
  const turns = new Map();
  for (const child of parent.childNodes) {
    const isBlock = child instanceof HTMLDivElement || child instanceof HTMLUListElement;
    const key = child instanceof HTMLElement ? child.id || child.dataset.key || (isBlock && child.classList[0]) : "";
    const kind = `${child.nodeName} ${key}`;
    const turn = turns.get(kind) ?? 0;
    turns.set(kind, turn + 1);
    children.set(`${turn} ${kind}`, child);
  }
  return children;
}
