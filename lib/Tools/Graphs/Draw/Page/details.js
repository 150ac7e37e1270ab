/** The panel with every field of the selected item, and the legend under the picture. */
class Details {
  static HELP =
    "Click a node for its fields, or a source line for its nodes at every stage. " +
    "Double-click a call to enter its block. Drag to move, and scroll to zoom.";
  static LEGEND = [
    [".incast", "incast", "Incast"],
    [".outcast", "outcast", "Outcast"],
    [".operation", "operation", "operation"],
    [".call", "call", "call"],
    [".reused", "reused", "reuses GM"],
    [".arrow.signal", "signal", "flag"],
    [".barrier", "barrier", "barrier"],
    [".arrow.carried", "carried", "to the next trip"],
    [".arrow.earlier", "earlier", "keeps part of"],
  ];

  constructor(model, enterBlock) {
    Object.assign(this, { model, enterBlock, panel: byId("details"), legend: byId("legend") });
  }

  /** The titles of the boxes around an item, which may be far out of view. */
  static boxesAround(item, view) {
    const [x, y] = item.bounds;
    const holds = ([left, top, width, height]) => left < x && x < left + width && top < y && y < top + height;
    return view.items.filter((box) => box.kind.startsWith("box") && holds(box.bounds)).map((box) => box.title);
  }

  show(item, view) {
    if (!item) return this.panel.replaceChildren(element("p", {}, Details.HELP));
    const kind = item.kind.replace("box ", "").split(" ")[0];
    const buttons = (item.blocks ?? []).map((block) => {
      const name = this.model.viewsOf("block", block)[0].name;
      return element("button", { onclick: () => this.enterBlock(block) }, `Enter ${name} →`);
    });
    const boxes = Details.boxesAround(item, view);
    const fields = boxes.length ? [...item.fields, ["inside", boxes.join("\n")]] : item.fields;
    const rows = fields.flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]);
    const title = item.title.replace(/^(Incast|Outcast|call) /, "");
    this.panel.replaceChildren(
      element("h2", {}, element("span", { className: `kind ${kind}` }, kind[0].toUpperCase() + kind.slice(1)), title),
      ...buttons,
      element("dl", {}, ...rows),
    );
  }

  /** Only what the picture in `canvas` has. */
  showLegend(view, canvas) {
    const entries = Details.LEGEND.filter(([selector]) => canvas.querySelector(selector)).map(([, className, name]) =>
      element("span", {}, element("i", { className }), name),
    );
    const tones = [...new Set(view.items.map((item) => this.model.tones[item.tone]))].filter(Boolean);
    for (const tone of tones.sort((a, b) => a.order - b.order)) {
      const swatch = element("i");
      Object.assign(swatch.style, { background: tone.fill, borderColor: tone.stroke });
      entries.push(element("span", {}, swatch, tone.name));
    }
    this.legend.replaceChildren(...entries);
  }
}
