"use strict";

// A column has a `title`, a `value(row)` to sort by, and a `show(value, row)`. The first is the name.
// A row opens to show its `details(row)`, if that is given.
class Table {
  static firstRowCount = 12;

  constructor(section, rows, columns, {details, leftOut} = {}) {
    Object.assign(this, {rows, columns, details, leftOut});
    this.keeps = () => true;
    this.showsAll = false;
    this.headings = columns.map((column, index) =>
      element("th", {class: index === 0 ? "name" : ""},
        column.value ? element("button", {click: () => this.sortBy(index)}, column.title) : column.title));
    this.body = element("tbody");
    this.foot = element("div", {class: "more"});
    const table = element("table", {}, element("thead", {}, element("tr", {}, this.headings)), this.body);
    section.append(element("div", {class: "card"}, element("div", {class: "scrolls"}, table), this.foot));
    section.hidden = rows.length === 0;
    const total = columns.findIndex((column) => column.title === "Total");
    if (total >= 0) this.sortBy(total);
    else this.render();
  }

  // Names go up and numbers down, until the second click.
  sortBy(index) {
    const before = this.headings[index].getAttribute("aria-sort");
    const ascends = before === null ? index === 0 : before === "descending";
    for (const heading of this.headings) heading.removeAttribute("aria-sort");
    this.headings[index].setAttribute("aria-sort", ascends ? "ascending" : "descending");
    const value = this.columns[index].value;
    const compare = index === 0
      ? (a, b) => value(a).localeCompare(value(b), "en", {numeric: true})
      : (a, b) => (value(a) ?? -1) - (value(b) ?? -1);
    this.rows = [...this.rows].sort((a, b) => (ascends ? compare(a, b) : compare(b, a)));
    this.render();
  }

  filter(keeps) {
    this.keeps = keeps;
    this.render();
  }

  render() {
    const kept = this.rows.filter(this.keeps);
    const shown = this.showsAll ? kept : kept.slice(0, Table.firstRowCount);
    this.body.replaceChildren(...shown.map((row) => this.lineOf(row)));
    const showAll = () => {
      this.showsAll = true;
      this.render();
    };
    if (shown.length < kept.length) {
      this.foot.replaceChildren(element("button", {class: "link", click: showAll}, `Show all ${countText(kept.length)}`));
    } else {
      this.foot.replaceChildren(this.leftOut ? quiet(`${countText(this.leftOut)} smaller rows are left out; warpwave summary --json has them.`) : "");
    }
    this.foot.hidden = this.foot.textContent === "";
  }

  lineOf(row) {
    const cells = this.columns.map(({value, show = String}, index) =>
      element("td", {class: index === 0 ? "name" : ""}, show(value?.(row), row)));
    if (!this.details) return element("tr", {}, cells);
    const toggle = () => {
      if (line.nextSibling?.className === "details") return line.nextSibling.remove();
      line.after(element("tr", {class: "details"}, element("td", {colspan: cells.length}, this.details(row))));
    };
    const keydown = (event) => event.key === "Enter" && toggle();
    const line = element("tr", {class: "opens", tabindex: 0, click: toggle, keydown}, cells);
    return line;
  }
}
