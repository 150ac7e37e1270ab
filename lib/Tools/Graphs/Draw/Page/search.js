/** Finds items by any of their text, or by `#magic`. Enter steps through them. */
class Search {
  /** `on` has `change()` and `visit(number)`. */
  constructor(on) {
    Object.assign(this, { on, input: byId("search"), status: byId("matches"), found: [] });
    this.input.addEventListener("input", () => {
      this.run(this.view);
      on.change();
    });
    this.input.addEventListener("keydown", (event) => event.key === "Enter" && this.step(event.shiftKey ? -1 : 1));
  }

  static matches(item, query) {
    if (/^#\d+$/.test(query)) return item.fields.some(([name, value]) => name === "magic" && `#${value}` === query);
    // A file's name would match every operation, and a neighbour's name is not the item's own.
    const others = ["source line", "inlined at", "inputs", "outputs"];
    item.text ??= [item.title, ...item.fields.filter(([name]) => !others.includes(name)).map(([, value]) => value)]
      .join("\n")
      .toLowerCase();
    return item.text.includes(query);
  }

  run(view) {
    const query = this.input.value.trim().toLowerCase();
    this.view = view;
    this.found = query ? [...view.items.keys()].filter((number) => Search.matches(view.items[number], query)) : [];
    this.at = -1;
    this.status.textContent = query ? `${this.found.length} found` : "";
  }

  step(direction) {
    const count = this.found.length;
    if (!count) return;
    this.at = (Math.max(this.at, direction < 0 ? 0 : -1) + direction + count) % count;
    this.status.textContent = `${this.at + 1} of ${count}`;
    this.on.visit(this.found[this.at]);
  }
}
