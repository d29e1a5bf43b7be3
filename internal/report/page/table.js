// Keeps a wide table's row names in sight, and tells of the columns and rows that are not.

/** As in the style sheet: the rows of a clipped table. */
const ROWS_SHOWN = 12;

class ScrollingTable {
  /** @param {HTMLElement} scroll */
  constructor(scroll) {
    this.scroll = scroll;
    /** The width of the columns that stay in place. */
    this.pinned = 0;
    this.sign = element("div", "tools", button("More columns →", () => this.advance()));
    this.expanded = false;
    this.expander = button("", () => {
      this.expanded = !this.expanded;
      this.clip();
      if (!this.expanded) this.expander.scrollIntoView({ block: "nearest" });
    });
    this.foot = element("div", "tools", this.expander);
    scroll.before(this.sign);
    scroll.after(this.foot);
    scroll.addEventListener("scroll", () => this.mark());
    new ResizeObserver(() => requestAnimationFrame(() => this.refresh())).observe(scroll);
  }

  refresh() {
    this.clip();
    this.pin();
    this.mark();
  }

  /**
   * @param {number} index
   * @returns {HTMLElement[]}
   */
  column(index) {
    return all(this.scroll, `tr > :nth-child(${index + 1})`);
  }

  clip() {
    const count = this.scroll.querySelectorAll("tbody tr").length;
    this.foot.hidden = count <= 3 * ROWS_SHOWN;
    this.scroll.classList.toggle("clipped", !this.foot.hidden && !this.expanded);
    this.expander.ariaExpanded = String(this.expanded);
    this.expander.textContent = this.expanded ? `Show the first ${ROWS_SHOWN}` : `Show all ${count.toLocaleString("en")} rows`;
  }

  pin() {
    // The figures need the rest of the room.
    const room = 0.6 * this.scroll.clientWidth;
    let left = 0;
    all(this.scroll, "th.label").map((head) => head.getBoundingClientRect().width).forEach((width, index) => {
      const fits = left + width <= room;
      for (const cell of this.column(index)) {
        cell.classList.toggle("pinned", fits);
        cell.style.left = `${left}px`;
      }
      left += width;
      if (fits || index === 0) this.pinned = fits ? left : 0;
    });
    this.scroll.style.scrollPaddingLeft = `${this.pinned}px`;
  }

  /** Blanks each column that an edge cuts, unless no scrolling could show it whole. */
  mark() {
    const { scroll } = this;
    const box = scroll.getBoundingClientRect();
    const [left, right] = [box.left + this.pinned, box.right];
    // A cell's padding may be hidden.
    const slack = 2;
    all(scroll, "th").map((head) => head.getBoundingClientRect()).forEach((head, index) => {
      const cut = head.width <= right - left && (head.left < left - slack || head.right > right + slack);
      for (const cell of this.column(index)) cell.classList.toggle("cut", cut && !cell.matches(".pinned"));
    });
    scroll.classList.toggle("moved", scroll.scrollLeft > 0);
    this.sign.hidden = scroll.scrollWidth <= scroll.clientWidth + 1;
    this.sign.children[0].ariaDisabled = String(scroll.scrollLeft + scroll.clientWidth >= scroll.scrollWidth - 1);
  }

  /** Scrolls to the first column that does not show whole. */
  advance() {
    const box = this.scroll.getBoundingClientRect();
    const next = all(this.scroll, "th").map((head) => head.getBoundingClientRect()).find(({ right }) => right > box.right + 1);
    if (next) this.scroll.scrollBy({ left: Math.max(next.left - box.left - this.pinned, box.width / 4) });
  }
}

const tableOf = oneEach((scroll) => new ScrollingTable(scroll));
