// Draws one block's pipes in detail, and every core below them, on one zoomable axis of nanoseconds.
//
// A core has a lane for each pipe. A lane has arrays with an entry for each slice, in order of time:
// `start`, `end`, `role`, `label` (a place in `labels`) and `link`, which is an instruction's own number or,
// for a wait, that of the instruction that ends it. From a core's `cut` on there is only `shading`:
// the percentage of each even step of the whole time in which the pipe is busy.
(() => {
  const data = JSON.parse(document.getElementById("timeline-data").textContent);
  const [section, detail, overview, tip, chooser] =
    ["timeline", "detail", "overview", "tip", "block"].map((id) => document.getElementById(id));
  const [WORK, WAIT] = [0, 1];
  const LEFT = 138, RIGHT = 40, AXIS = 24, HEADING = 22, LANE = 38, BAR = 28;
  const MIN_BOX = 3, LEVELS = 14, CHARACTER = 6.6, MAX_ARROWS = 60, MIN_SPAN_NS = 10;

  const blocks = [];
  for (let first = 0; first < data.cores.length; first += data.coresPerBlock) {
    blocks.push(data.cores.slice(first, first + data.coresPerBlock));
  }
  const view = { from: 0, to: data.end, block: Math.floor(data.slowest / data.coresPerBlock), line: null };
  let rows = [];  // The lanes of the detail, each with its `top`.
  let blockHeight = 0;  // In the overview.

  const plotWidth = () => Math.max(detail.clientWidth - LEFT - RIGHT, 50);
  let pixelsPerNs = 1;
  const xOf = (ns) => LEFT + (Math.min(Math.max(ns, view.from), view.to) - view.from) * pixelsPerNs;
  const nsAt = (event) => view.from + (event.clientX - detail.getBoundingClientRect().left - LEFT) / pixelsPerNs;
  const colour = (lane) => `var(--${lane.pipe})`;
  const columnsOf = (text) => text.replace(/\p{Script=Han}/gu, "xx").length;
  const duration = (ns) => (ns < 1000 ? `${ns.toFixed(1)} ns` : `${(ns / 1000).toFixed(2)} µs`);

  function labelOf(lane, index) {
    const [name, about, site] = data.labels[lane.label[index]];
    const [anchor, place, source] = data.places[site] ?? [];
    return { name, about, anchor, place, source };
  }

  // How often the lane has run the same call before: in a loop, the number of the tile.
  function turnsOf(lane) {
    const seen = new Map();
    return (lane.turns ??= lane.label.map((label) => {
      const [name, , site] = data.labels[label], key = `${site} ${name}`;
      seen.set(key, (seen.get(key) ?? 0) + 1);
      return seen.get(key);
    }));
  }

  function firstEndingAfter(lane, ns) {
    let low = 0, high = lane.end.length;
    while (low < high) {
      const middle = (low + high) >> 1;
      if (lane.end[middle] > ns) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  function* visibleSlices(lane) {
    for (let i = firstEndingAfter(lane, view.from); i < lane.start.length && lane.start[i] < view.to; i++) yield i;
  }

  function add(parent, tag, attributes, text) {
    const element = document.createElementNS(parent.namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    if (text) element.textContent = text;
    return parent.appendChild(element);
  }

  const column = (left, right, bottom, height) =>
    height > 0 && right > left ? `M${left} ${bottom}H${right}v${-height}H${left}z` : "";

  // Slices that are too narrow for a box. A column of pixels is as high as the pipe is busy in it.
  function drawCrowd(svg, lane, slices, top, height, strength) {
    const busy = new Float32Array(Math.ceil(plotWidth()) + LEFT + 1);
    for (const index of slices) {
      const left = xOf(lane.start[index]), right = xOf(lane.end[index]);
      for (let x = Math.floor(left); x < right; x++) busy[x] += Math.min(right, x + 1) - Math.max(left, x);
    }
    const levelAt = (x) => Math.min(Math.ceil((busy[x] ?? 0) * LEVELS - 0.01), LEVELS);
    let d = "";
    for (let x = LEFT, first = LEFT; x <= busy.length; x++) {
      if (levelAt(x) === levelAt(first)) continue;
      d += column(first, x, top + height, (height * levelAt(first)) / LEVELS);
      first = x;
    }
    if (d) add(svg, "path", { d, fill: colour(lane), opacity: strength });
  }

  function drawShading(svg, core, lane, top, height) {
    const step = data.end / lane.shading.length;
    const d = lane.shading.map((percent, index) => {
      const left = xOf(Math.max(index * step, core.cut)), right = xOf((index + 1) * step);
      return column(left, right, top + height, (height * percent) / 100);
    }).join("");
    if (d) add(svg, "path", { d, fill: colour(lane), opacity: 0.7 });
  }

  function drawBox(lane, index, top) {
    const { name, anchor } = labelOf(lane, index);
    const x = xOf(lane.start[index]), width = xOf(lane.end[index]) - x, turn = turnsOf(lane)[index];
    const waits = lane.role[index] === WAIT, strength = view.line && view.line !== anchor ? 0.2 : 1;
    add(detail, "rect", {
      x, y: top, width: width - 0.6, height: BAR, rx: 3, class: waits ? "wait" : "work", "data-pipe": lane.pipe,
      fill: waits ? "url(#stripes)" : colour(lane), opacity: strength * (waits || turn % 2 ? 1 : 0.78),
    });
    const captions = waits ? [name, data.words.wait] : [`${name} · ${turn}`, `${name.split(" ").pop()} · ${turn}`, `${turn}`];
    const caption = captions.find((each) => columnsOf(each) * CHARACTER + 3 < width);
    const place = { x: x + width / 2, y: top + BAR / 2 + 4, "text-anchor": "middle" };
    if (caption) add(detail, "text", { ...place, class: waits ? "on-wait" : "on-work" }, caption);
  }

  function drawLane({ core, lane, top }) {
    const y = top + BAR / 2 + 4, crowd = [];
    add(detail, "text", { x: 0, y, class: "name" }, lane.pipe.toUpperCase());
    if (lane.pipe !== "scalar") add(detail, "text", { x: 50, y }, lane.job);
    add(detail, "text", { x: detail.clientWidth, y, "text-anchor": "end" }, `${Math.round(100 * lane.busy)}%`);
    for (const index of visibleSlices(lane)) {
      if (xOf(lane.end[index]) - xOf(lane.start[index]) >= MIN_BOX) drawBox(lane, index, top);
      else if (lane.role[index] !== WAIT) crowd.push(index);
    }
    const isChosen = (index) => !view.line || view.line === labelOf(lane, index).anchor;
    drawCrowd(detail, lane, crowd.filter(isChosen), top, BAR, 1);
    drawCrowd(detail, lane, crowd.filter((index) => !isChosen(index)), top, BAR, 0.2);
    drawShading(detail, core, lane, top, BAR);
  }

  // From the end of an instruction to the end of the wait that it releases.
  function drawArrows() {
    const ends = new Map(), waits = [];
    for (const { lane, top } of rows) {
      for (const index of visibleSlices(lane)) {
        if (lane.end[index] > view.to) continue;
        const end = { x: xOf(lane.end[index]), top };
        if (lane.role[index] === WORK) ends.set(lane.link[index], end);
        else if (lane.role[index] === WAIT) waits.push([lane.link[index], end]);
      }
    }
    if (waits.length > MAX_ARROWS) return;
    for (const [cause, to] of waits) {
      const from = ends.get(cause);
      if (!from || from.top === to.top) continue;
      const [fromY, toY] = from.top < to.top ? [from.top + BAR, to.top] : [from.top, to.top + BAR];
      add(detail, "path", { d: `M${from.x} ${fromY}L${to.x} ${toY}`, class: "arrow" });
    }
  }

  function drawAxis(height) {
    const rough = 100 / pixelsPerNs, power = 10 ** Math.floor(Math.log10(rough));
    const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough * 0.8);
    const digits = Math.max(0, 3 - Math.floor(Math.log10(step)));
    add(detail, "text", { x: 0, y: 12 }, data.words.axis);
    for (let tick = Math.ceil(view.from / step); tick * step <= view.to; tick++) {
      const x = xOf(tick * step);
      add(detail, "path", { d: `M${x} ${AXIS - 6}V${height}`, stroke: "var(--rule)" });
      add(detail, "text", { x, y: 12, "text-anchor": "middle", class: "tick" }, ((tick * step) / 1000).toFixed(digits));
    }
  }

  function drawPatterns() {
    const stripes = add(detail, "pattern", {
      id: "stripes", width: 6, height: 6, patternUnits: "userSpaceOnUse", patternTransform: "rotate(45)",
    });
    add(stripes, "rect", { width: 3, height: 6, fill: "var(--track)" });
    const head = add(detail, "marker", { id: "head", markerWidth: 6, markerHeight: 6, refX: 5, refY: 3, orient: "auto" });
    add(head, "path", { d: "M0 0L5 3L0 6z", fill: "var(--ink)" });
  }

  function drawDetail() {
    detail.replaceChildren();
    let top = AXIS;
    rows = blocks[view.block].flatMap((core) => {
      if (data.coresPerBlock > 1) add(detail, "text", { x: 0, y: (top += HEADING) - 6 }, core.name);
      return core.lanes.map((lane) => ({ core, lane, top: (top += LANE) - LANE + (LANE - BAR) / 2 }));
    });
    detail.setAttribute("height", top + 10);
    drawPatterns();
    drawAxis(top);
    rows.forEach(drawLane);
    drawArrows();
  }

  function drawOverview() {
    overview.replaceChildren();
    const laneCount = Math.max(...blocks.map((block) => block.flatMap((core) => core.lanes).length));
    const height = blocks.length * laneCount > 250 || blocks.length > 32 ? 1 : blocks.length > 12 ? 2 : 3;
    blockHeight = laneCount * height + 1;
    overview.setAttribute("height", blocks.length > 1 ? blocks.length * blockHeight + 16 : 0);
    add(overview, "text", { x: 0, y: 14, class: "name" }, data.words.all);
    if (blocks.length * blockHeight > 24) add(overview, "text", { x: 0, y: 30 }, data.words.choose);
    blocks.forEach((block, number) => {
      let top = 2 + number * blockHeight;
      if (number === view.block) {
        add(overview, "path", { d: `M${LEFT - 10} ${top + blockHeight / 2 - 5}l7 5l-7 5z`, fill: "var(--ink)" });
        add(overview, "rect", { x: LEFT, y: top - 1, width: plotWidth(), height: blockHeight + 1, fill: "var(--marked)" });
      }
      for (const core of block) {
        for (const lane of core.lanes) {
          const work = [...visibleSlices(lane)].filter((index) => lane.role[index] !== WAIT);
          drawCrowd(overview, lane, work, top, height, 1);
          drawShading(overview, core, lane, top, height);
          top += height;
        }
      }
    });
  }

  let isDue = false;
  function draw() {
    isDue = false;
    pixelsPerNs = plotWidth() / (view.to - view.from);
    chooser.value = view.block;
    drawDetail();
    drawOverview();
  }

  function show(from, span) {
    const width = Math.min(Math.max(span, MIN_SPAN_NS), data.end);
    view.from = Math.min(Math.max(from, 0), data.end - width);
    view.to = view.from + width;
    if (!isDue) setTimeout(draw);
    isDue = true;
  }

  function zoom(factor, ns = (view.from + view.to) / 2) {
    const span = view.to - view.from, wanted = Math.max(span / factor, MIN_SPAN_NS);
    show(ns - ((ns - view.from) * wanted) / span, wanted);
  }

  const pan = (share) => show(view.from + share * (view.to - view.from), view.to - view.from);

  function sliceAt(event) {
    const y = event.clientY - detail.getBoundingClientRect().top, ns = nsAt(event), slack = 1 / pixelsPerNs;
    const lane = rows.find(({ top }) => y >= top && y <= top + BAR)?.lane;
    if (!lane || ns < view.from || ns > view.to) return null;
    const index = firstEndingAfter(lane, ns);
    return lane.start[index] <= ns + slack ? { lane, index, ...labelOf(lane, index) } : null;
  }

  function showTip(event) {
    const slice = sliceAt(event);
    tip.hidden = !slice;
    if (!slice) return;
    const start = slice.lane.start[slice.index], length = slice.lane.end[slice.index] - start;
    tip.replaceChildren();
    add(tip, "b", {}, slice.name);
    add(tip, "span", {}, data.words.span.replace("$length", duration(length)).replace("$start", duration(start)));
    add(tip, "span", {}, slice.about);
    add(tip, "span", {}, slice.place);
    add(tip, "code", {}, slice.source);
    tip.style.left = `${Math.max(Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 24), 0)}px`;
    tip.style.top = `${event.clientY + 18}px`;
  }

  function chooseLine(anchor) {
    document.getElementById(view.line)?.classList.remove("chosen");
    view.line = anchor;
    document.getElementById(view.line)?.classList.add("chosen");
    draw();
  }

  function clickAt(svg, event) {
    if (svg === overview) {
      const number = Math.floor((event.clientY - overview.getBoundingClientRect().top - 2) / blockHeight);
      view.block = Math.min(Math.max(number, 0), blocks.length - 1);
      return draw();
    }
    chooseLine(sliceAt(event)?.anchor ?? null);
    document.getElementById(view.line)?.scrollIntoView({ behavior: "smooth", block: "center" });
  }

  for (const svg of [detail, overview]) {
    let drag = null;
    svg.addEventListener("wheel", (event) => {
      const isWhole = view.to - view.from >= data.end, sideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
      if (isWhole && event.deltaY > 0 && !event.ctrlKey) return;  // The page scrolls on.
      event.preventDefault();
      if (sideways) pan(event.deltaX / plotWidth());
      else zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.08 : 0.003)), nsAt(event));
    }, { passive: false });
    svg.addEventListener("pointerdown", (event) => {
      drag = { x: event.clientX, from: view.from, moved: false };
      svg.setPointerCapture(event.pointerId);
    });
    svg.addEventListener("pointermove", (event) => {
      if (!drag) return showTip(event);
      drag.moved ||= Math.abs(event.clientX - drag.x) > 3;
      if (drag.moved) show(drag.from - (event.clientX - drag.x) / pixelsPerNs, view.to - view.from);
    });
    svg.addEventListener("pointerup", (event) => {
      if (drag && !drag.moved) clickAt(svg, event);
      drag = null;
    });
    svg.addEventListener("pointercancel", () => (drag = null));
    svg.addEventListener("pointerleave", () => (tip.hidden = true));
  }

  const actions = { "zoom-in": () => zoom(2), "zoom-out": () => zoom(0.5), "zoom-fit": () => show(0, data.end) };
  for (const [id, action] of Object.entries(actions)) document.getElementById(id).addEventListener("click", action);
  const keys = { w: actions["zoom-in"], s: actions["zoom-out"], a: () => pan(-0.2), d: () => pan(0.2) };
  section.addEventListener("keydown", (event) => keys[event.key]?.());
  for (const row of document.querySelectorAll(".source .timed")) {
    row.addEventListener("click", () => {
      if (!getSelection().isCollapsed) return;
      chooseLine(view.line === row.id ? null : row.id);
      if (view.line) section.scrollIntoView({ behavior: "smooth" });
    });
  }
  blocks.forEach((block, number) => {
    const remark = number === view.block && blocks.length > 1 ? data.words.slowest : "";
    add(chooser, "option", { value: number }, block[0].name + remark);
  });
  chooser.addEventListener("change", () => {
    view.block = Number(chooser.value);
    draw();
  });
  addEventListener("resize", draw);
  draw();
})();
