/** What is shown and what is selected, and the controls that change them. */
class App {
  constructor(model) {
    Object.assign(this, { model, kernel: model.firstKernel, line: null, selected: null, callers: [] });
    this.positions = new Map();
    this.viewport = new Viewport(byId("canvas"), {
      move: () => this.moved(),
      pick: (number) => this.select(number),
      open: (number) => this.enter(this.view.items[number]?.blocks?.[0]),
    });
    this.minimap = new Minimap(byId("minimap"), this.viewport, model.tones);
    this.details = new Details(model, (block) => this.enter(block));
    this.source = new Source(model, (line) => this.selectLine(line === this.line && this.selected === null ? null : line));
    this.search = new Search({
      change: () => {
        this.viewport.reveal(this.search.found);
        this.highlight();
      },
      visit: (number) => {
        this.select(number);
        this.viewport.reveal([number]);
      },
    });
    this.connectControls();
    this.show(model.views[model.firstView]);
  }

  connectControls() {
    const kernels = byId("kernel");
    kernels.append(...this.model.kernels.map(({ name }) => new Option(name)));
    Object.assign(kernels, { selectedIndex: this.kernel, hidden: this.model.kernels.length === 1 });
    kernels.onchange = () => {
      this.kernel = kernels.selectedIndex;
      const hasStage = this.model.graphsOf(this.kernel, this.view.stage).length > 0;
      this.showStage(hasStage ? this.view.stage : "execute");
    };
    byId("target").textContent = this.model.target;
    for (const tab of byId("stages").children) tab.onclick = () => this.showStage(tab.dataset.stage);
    byId("block").onchange = ({ target }) =>
      this.show(this.model.viewsOf("block", Number(target.value)).find(({ aspect }) => aspect === this.view.aspect));
    byId("back").onclick = () => this.back();
    byId("zoom-in").onclick = () => this.viewport.zoomBy(1.25);
    byId("zoom-out").onclick = () => this.viewport.zoomBy(0.8);
    byId("zoom-fit").onclick = () => this.viewport.fit();
    document.addEventListener("keydown", (event) => this.press(event));
  }

  press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target.matches("input, select")) return void (event.key === "Escape" && event.target.blur());
    const click = (id) => () => byId(id).click();
    const pan = (across, down) => () => this.viewport.panBy(80 * across, 80 * down);
    const stage = (index) => () => byId("stages").children[index].click();
    const action = {
      "/": () => byId("search").select(),
      "+": click("zoom-in"), "=": click("zoom-in"), "-": click("zoom-out"), 0: click("zoom-fit"),
      1: stage(0), 2: stage(1), 3: stage(2), 4: stage(3),
      ArrowLeft: pan(1, 0), ArrowRight: pan(-1, 0), ArrowUp: pan(0, 1), ArrowDown: pan(0, -1),
      Backspace: () => this.back(),
      Escape: () => this.select(null),
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }

  /** Of several blocks: one with the selected line, and of those the one last seen. With no line, the largest. */
  showStage(stage) {
    const graphs = this.model.graphsOf(this.kernel, stage);
    const withLine = graphs.filter((view) => this.model.itemsAt(view, this.line).length);
    const candidates = withLine.length ? withLine : [...graphs].sort((a, b) => b.items.length - a.items.length);
    this.callers = [];
    if (graphs.length) this.show(candidates.find((view) => view.owner === this.lastBlock) ?? candidates[0]);
  }

  enter(block) {
    if (block === undefined) return;
    this.callers.push({ view: this.view, selected: this.selected });
    this.line = null;
    this.show(this.model.viewsOf("block", block)[0]);
  }

  back() {
    const caller = this.callers.pop();
    if (!caller) return;
    this.line = null;
    this.show(caller.view);
    this.select(caller.selected);
  }

  show(view) {
    if (this.view) this.positions.set(this.view, this.viewport.position);
    Object.assign(this, { view, selected: null });
    if (view.stage === "block") this.lastBlock = view.owner;
    document.title = byId("title").textContent = view.title;
    byId("note").textContent = view.items.length ? view.note : "";
    Object.assign(byId("empty"), { textContent: view.note, hidden: view.items.length > 0 });
    byId("zoom").hidden = !view.items.length;
    byId("back").hidden = !this.callers.length;
    const aspects = this.model.viewsOf(view.stage, view.owner);
    byId("aspects").hidden = aspects.length < 2;
    byId("aspects").replaceChildren(
      ...aspects.map((other) =>
        element("button", { className: other === view ? "current" : "", onclick: () => this.show(other) }, other.aspect),
      ),
    );
    // The legend takes room from the canvas, so it comes before the picture is fitted.
    this.details.showLegend(view, view.template.content);
    this.viewport.show(view, this.positions.get(view));
    this.search.run(view);
    this.viewport.reveal(this.model.itemsAt(view, this.line));
    this.highlight();
  }

  select(number) {
    this.selected = number;
    this.line = this.view.items[number]?.line || null;
    this.highlight();
  }

  /** If what is shown has nothing of the line, this goes to the kernel or the block that has. */
  selectLine(line) {
    Object.assign(this, { line, selected: null });
    const { stage } = this.view;
    const hasLine = (view) => this.model.itemsAt(view, line).length > 0;
    if (line !== null && !hasLine(this.view)) {
      const kernel = [this.kernel, ...this.model.kernels.keys()].find((k) => this.model.graphsOf(k, stage).some(hasLine));
      if (kernel !== undefined && (kernel !== this.kernel || (stage === "block" && !this.hasLineInGraph(line)))) {
        byId("kernel").selectedIndex = this.kernel = kernel;
        return this.showStage(stage);
      }
    }
    this.viewport.reveal(this.model.itemsAt(this.view, line));
    this.highlight();
  }

  hasLineInGraph(line) {
    return this.model.itemsAt(this.model.viewsOf(this.view.stage, this.view.owner)[0], line).length > 0;
  }

  highlight() {
    const { model, view, line } = this;
    const item = view.items[this.selected];
    // A selected node stands out alone. Its line takes over at another stage.
    const marked = item ? [] : model.itemsAt(view, line);
    this.viewport.mark("marked", marked);
    this.viewport.mark("found", this.search.found);
    this.viewport.select(this.selected);
    this.minimap.show(view, [...marked, ...this.search.found]);
    this.details.show(item, view);
    this.source.mark(line, item?.lines ?? []);

    const countIn = (graph) => model.itemsAt(graph, line).length;
    for (const tab of byId("stages").children) {
      const graphs = model.graphsOf(this.kernel, tab.dataset.stage);
      tab.disabled = !graphs.length;
      tab.classList.toggle("current", tab.dataset.stage === view.stage);
      tab.lastChild.textContent = graphs.reduce((sum, graph) => sum + countIn(graph), 0) || "";
    }
    const optionFor = (graph) =>
      new Option(graph.name + (countIn(graph) ? ` (${countIn(graph)})` : ""), graph.owner, false, graph.owner === view.owner);
    byId("block").hidden = view.stage !== "block";
    byId("block").replaceChildren(...model.graphsOf(this.kernel, "block").map(optionFor));
  }

  moved() {
    const percent = 100 * this.viewport.scale;
    byId("scale").textContent = `${percent.toFixed(percent < 1 ? 1 : 0)}%`;
    this.minimap.update();
  }
}

new App(new Model());
