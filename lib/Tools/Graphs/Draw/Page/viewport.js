/** Shows one picture, and moves and scales it: a point of the picture is drawn at `point * scale + [x, y]`. */
class Viewport {
  static MARGIN = 24;
  /** Around items that are brought into view, for the titles of their boxes. */
  static CONTEXT = 70;
  static LARGEST = 4;
  static LARGEST_FIT = 1.15;
  static READABLE = 0.85;
  static SMALLEST_READABLE = 0.7;
  static DISTANT = 0.22;

  /** `on` has `move()`, `pick(number)` and `open(number)`. The number is null for the background. */
  constructor(canvas, on) {
    Object.assign(this, { canvas, on, x: 0, y: 0, scale: 1 });
    canvas.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    canvas.addEventListener("pointerdown", (event) => this.press(event));
    canvas.addEventListener("click", (event) => this.wasDragged || on.pick(this.itemAt(event)));
    canvas.addEventListener("dblclick", (event) => on.open(this.itemAt(event)));
    new ResizeObserver(() => this.view && this.update()).observe(canvas);
  }

  get width() { return this.canvas.clientWidth; }
  get height() { return this.canvas.clientHeight; }
  get position() { return { x: this.x, y: this.y, scale: this.scale }; }

  show(view, position) {
    this.view = view;
    this.canvas.replaceChildren(view.template.content.cloneNode(true));
    this.layer = this.canvas.querySelector("g");
    this.pinned = this.canvas.querySelector(".pinned");
    this.items = this.canvas.querySelectorAll(".item");
    if (position) this.moveTo(position);
    else this.showStart();
  }

  itemAt(event) {
    const item = event.target.closest(".item");
    // The inside of a box is background to whoever clicks there.
    const isInsideBox = item?.matches(".box") && !event.target.matches(".title");
    return item && !isInsideBox ? Number(item.dataset.item) : null;
  }

  /** Gives `name` to the elements of these items, and takes it from all else. */
  mark(name, numbers) {
    for (const old of this.canvas.querySelectorAll(`.${name}`)) old.classList.remove(name);
    for (const number of numbers) this.items[number].classList.add(name);
  }

  select(number) {
    this.mark("selected", number === null ? [] : [number]);
    for (const arrow of this.canvas.querySelectorAll(`[data-from="${number}"], [data-to="${number}"]`))
      arrow.classList.add("selected");
  }

  scaleToFit(width, height) {
    const room = 2 * Viewport.MARGIN;
    return Math.max(1e-4, Math.min(Viewport.LARGEST_FIT, (this.width - room) / width, (this.height - room) / height));
  }

  fit() {
    this.centreOn(this.view.width / 2, this.view.height / 2, this.scaleToFit(this.view.width, this.view.height));
  }

  /** All of the picture if it can then be read, else its top. */
  showStart() {
    const { width, height, items, aspect } = this.view;
    if (this.scaleToFit(width, height) >= Viewport.SMALLEST_READABLE) return this.fit();
    const scale = Math.min(1, Math.max(Viewport.READABLE, this.scaleToFit(width, 0)));
    const highest = items.reduce((best, item) => (item.bounds[1] < best.bounds[1] ? item : best)).bounds;
    this.lookAt(aspect === "Graph" ? highest[0] + highest[2] / 2 : 0, 0, scale);
  }

  /** Brings items into view: the first, and as many others as fit with it. */
  reveal(numbers) {
    const cards = numbers.filter((number) => !this.view.items[number].kind.startsWith("box"));
    const bounds = (cards.length ? cards : numbers).map((number) => this.view.items[number].bounds);
    const isShown = ([x, y, width, height]) =>
      x * this.scale + this.x >= 0 && (x + width) * this.scale + this.x <= this.width &&
      y * this.scale + this.y >= 0 && (y + height) * this.scale + this.y <= this.height;
    if (!bounds.length || (bounds.every(isShown) && this.scale > Viewport.DISTANT)) return;
    const union = ([x, y, width, height], [u, v, across, down]) => {
      const [left, top] = [Math.min(x, u), Math.min(y, v)];
      return [left, top, Math.max(x + width, u + across) - left, Math.max(y + height, v + down) - top];
    };
    const scale = this.scale < Viewport.SMALLEST_READABLE ? Viewport.READABLE : this.scale;
    let shown = bounds[0];
    for (const next of bounds) {
      const wider = union(shown, next);
      const room = 2 * Viewport.CONTEXT;
      if (wider[2] * scale + room <= this.width && wider[3] * scale + room <= this.height) shown = wider;
    }
    this.lookAt(shown[0] + shown[2] / 2, shown[1] + shown[3] / 2, scale);
  }

  /** As `centreOn`, but shows no more of what lies beyond the picture than it must. */
  lookAt(x, y, scale) {
    const within = (wanted, size, room) => {
      const half = (room / 2 - Viewport.MARGIN) / scale;
      return size <= 2 * half ? size / 2 : Math.min(Math.max(wanted, half), size - half);
    };
    this.centreOn(within(x, this.view.width, this.width), within(y, this.view.height, this.height), scale);
  }

  centreOn(x, y, scale = this.scale) {
    this.moveTo({ x: this.width / 2 - x * scale, y: this.height / 2 - y * scale, scale });
  }

  /** The point `x`, `y` of the canvas stays where it is. */
  zoomBy(factor, x = this.width / 2, y = this.height / 2) {
    const smallest = Math.min(0.3, this.scaleToFit(this.view.width, this.view.height));
    const scale = Math.min(Viewport.LARGEST, Math.max(smallest, this.scale * factor));
    const ratio = scale / this.scale;
    this.moveTo({ x: x - (x - this.x) * ratio, y: y - (y - this.y) * ratio, scale });
  }

  panBy(across, down) {
    this.moveTo({ x: this.x + across, y: this.y + down });
  }

  moveTo(position) {
    Object.assign(this, position);
    this.update();
  }

  update() {
    this.layer.setAttribute("transform", `translate(${this.x} ${this.y}) scale(${this.scale})`);
    this.pinned?.setAttribute("transform", `translate(0 ${Math.max(0, (6 - this.y) / this.scale)})`);
    this.canvas.classList.toggle("distant", this.scale < Viewport.DISTANT);
    this.on.move();
  }

  wheel(event) {
    event.preventDefault();
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
    if (event.shiftKey) return this.panBy(0, -(event.deltaY || event.deltaX) * unit);
    const corner = this.canvas.getBoundingClientRect();
    // A pinch comes as a wheel with Ctrl, in small steps.
    const step = Math.max(-0.4, Math.min(0.4, -event.deltaY * unit * (event.ctrlKey ? 0.01 : 0.002)));
    this.zoomBy(Math.exp(step), event.clientX - corner.left, event.clientY - corner.top);
  }

  press(down) {
    if (down.button > 1) return;
    const start = this.position;
    const listeners = new AbortController();
    const listen = (type, handler) => window.addEventListener(type, handler, { signal: listeners.signal });
    this.wasDragged = false;
    listen("pointermove", (event) => {
      const [across, along] = [event.clientX - down.clientX, event.clientY - down.clientY];
      this.wasDragged ||= Math.hypot(across, along) > 3;
      this.canvas.classList.toggle("dragging", this.wasDragged);
      if (this.wasDragged) this.moveTo({ x: start.x + across, y: start.y + along });
    });
    for (const type of ["pointerup", "pointercancel"])
      listen(type, () => {
        listeners.abort();
        this.canvas.classList.remove("dragging");
      });
  }
}
