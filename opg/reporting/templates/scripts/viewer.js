// The radiograph and the enlarged site: zoom, pan, tones and layers. Lengths are in the scene's units.

const SIZE = ["width", "height"].map((name) => Number(byId("picture").getAttribute(name)));
const MAX_ZOOM = 16;
const NUMBER_PIXELS = 12;
const DRAG_PIXELS = 4;
// How far the usual tooth lies from the midline, as a share of the picture's width, from 1 to 8.
const USUAL_OFFSETS = {
  upper: [0.03, 0.08, 0.125, 0.17, 0.215, 0.27, 0.33, 0.385],
  lower: [0.02, 0.055, 0.1, 0.15, 0.205, 0.27, 0.34, 0.41],
};

const outlinePaths = all("#layer-outlines path");
const BOXES = outlinePaths.map((path) => {
  const values = path.getAttribute("d").match(/-?\d+/g).map(Number);
  return boxOf(values.flatMap((x, place) => (place % 2 ? [] : [[x, values[place + 1]]])));
});
const centreOf = ([low, high]) => [0, 1].map((axis) => (low[axis] + high[axis]) / 2);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

const view = {
  zoom: 1,
  centre: SIZE.map((length) => length / 2),
  spot: [0, 0],
  spotSize: [0, 0],
  sourceScale: 1,
};

function usualPlace(fdi) {
  const offset = USUAL_OFFSETS[fdi < 30 ? "upper" : "lower"][(fdi % 10) - 1];
  const side = archOf(fdi).indexOf(fdi) < 8 ? -1 : 1;
  return [
    SIZE[0] * (0.5 + side * offset),
    SIZE[1] * (fdi < 30 ? 0.4 - 0.3 * offset ** 2 : 0.74 - 0.7 * offset ** 2),
  ];
}

// A site without an outline is taken to be as far from its usual place as its nearest neighbours are.
function estimatedPlace(chart, fdi) {
  const arch = archOf(fdi);
  const outlined = (sites) => sites.find((site) => objectsAt(chart, site).length);
  const neighbours = [arch.slice(0, arch.indexOf(fdi)).reverse(), arch.slice(arch.indexOf(fdi))]
    .map(outlined)
    .filter(Boolean);
  const shift = (site, axis) =>
    centreOf(BOXES[objectsAt(chart, site)[0]])[axis] - usualPlace(site)[axis];
  return usualPlace(fdi).map((value, axis) =>
    neighbours.reduce((sum, site) => sum + shift(site, axis) / neighbours.length, value),
  );
}

function lookAtSite(chart, fdi) {
  const box = BOXES[objectsAt(chart, fdi)[0]];
  view.spot = box ? centreOf(box) : estimatedPlace(chart, fdi);
  view.spotSize = box ? [0, 1].map((axis) => 1.15 * (box[1][axis] - box[0][axis])) : [0, 0];
  view.centre = view.spot;
  drawView();
}

function setViewBox(svg, centre, size) {
  svg.setAttribute(
    "viewBox",
    [centre[0] - size[0] / 2, centre[1] - size[1] / 2, ...size].join(" "),
  );
}

const screenSize = (svg) => [
  svg.getBoundingClientRect().width || 1,
  svg.getBoundingClientRect().height || 1,
];
const fitScale = (svg, size) =>
  Math.min(...screenSize(svg).map((pixels, axis) => pixels / size[axis]));

function drawView() {
  const [main, crop] = [byId("radiograph"), byId("crop")];
  const scale = view.zoom * fitScale(main, SIZE);
  const shown = screenSize(main).map((pixels, axis) => Math.min(pixels / scale, SIZE[axis]));
  view.centre = view.centre.map((value, axis) =>
    clamp(value, shown[axis] / 2, SIZE[axis] - shown[axis] / 2),
  );
  setViewBox(main, view.centre, shown);
  main.style.setProperty("--number-size", `${NUMBER_PIXELS / scale}px`);
  byId("zoom").textContent = `${Math.round((100 * scale) / view.sourceScale)}%`;
  // The enlarged site is never smaller than it is in the file.
  const wanted = [Math.max(view.spotSize[0], 140), Math.max(view.spotSize[1], 330)];
  const cropScale = Math.max(fitScale(crop, wanted), view.sourceScale);
  setViewBox(
    crop,
    view.spot,
    screenSize(crop).map((pixels) => pixels / cropScale),
  );
}

// The point `around` stays where it is on the screen.
function zoomBy(factor, around = view.spot) {
  const zoom = clamp(view.zoom * factor, 1, MAX_ZOOM);
  view.centre = view.centre.map(
    (value, axis) => around[axis] + ((value - around[axis]) * view.zoom) / zoom,
  );
  view.zoom = zoom;
  drawView();
}

function drawTones() {
  const [brightness, contrast] = ["brightness", "contrast"].map((id) => byId(id).valueAsNumber);
  const slope = 2 ** (contrast / 5);
  for (const channel of all("#tones [type=linear]")) {
    channel.setAttribute("slope", slope);
    channel.setAttribute("intercept", 0.5 + slope * (brightness / 20 - 0.5));
  }
  byId("picture").style.filter = brightness || contrast ? "url(#tones)" : "";
}

function stepTone(id, step) {
  byId(id).valueAsNumber += step;
  drawTones();
}

function resetView() {
  byId("brightness").value = byId("contrast").value = 0;
  drawTones();
  zoomBy(0);
}

function toggleBare() {
  byId("bare")?.setAttribute("aria-pressed", document.body.classList.toggle("bare"));
}

function drawLayers() {
  for (const { value, checked } of all("#layers input")) {
    const drawn =
      value === "outlines"
        ? [byId("layer-outlines"), byId("crop-outline")]
        : [byId(`layer-${value}`)];
    for (const element of drawn) element.style.display = checked ? "" : "none";
  }
}

// `onClick` is given the index of the object that was clicked, or -1.
function watchPointer(onClick) {
  const svg = byId("radiograph");
  const pointOf = (event) => {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(
      svg.getScreenCTM().inverse(),
    );
    return [x, y];
  };
  let press = null;
  svg.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    press = { event, point: pointOf(event), dragged: false };
    svg.setPointerCapture(event.pointerId);
  });
  svg.addEventListener("pointermove", (event) => {
    if (!press) return;
    press.dragged ||=
      Math.hypot(event.clientX - press.event.clientX, event.clientY - press.event.clientY) >
      DRAG_PIXELS;
    if (!press.dragged) return;
    view.centre = pointOf(event).map(
      (value, axis) => view.centre[axis] + press.point[axis] - value,
    );
    drawView();
  });
  svg.addEventListener("pointerup", () => {
    if (!press || press.dragged) return;
    const centre = view.centre;
    Object.assign(view, { spot: press.point, spotSize: [0, 0] });
    onClick(outlinePaths.indexOf(press.event.target));
    view.centre = centre; // The picture must not jump from under the pointer.
    drawView();
  });
  svg.addEventListener("lostpointercapture", () => (press = null));
  svg.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      zoomBy(2 ** (-clamp(event.deltaY, -100, 100) / 300), pointOf(event));
    },
    { passive: false },
  );
}

function startViewer() {
  const source = new Image();
  source.addEventListener("load", () => {
    view.sourceScale = source.naturalWidth / SIZE[0];
    drawView();
  });
  source.src = byId("picture").getAttribute("href");
  all("#layer-numbers text").forEach((text, index) =>
    centreOf(BOXES[index]).forEach((value, axis) => text.setAttribute("xy"[axis], value)),
  );
  for (const input of all("#layers input"))
    input.checked = !recall("sessionStorage", "hidden layers")?.includes(input.value);
  drawLayers();
  byId("layers").addEventListener("change", () => {
    remember(
      "sessionStorage",
      "hidden layers",
      all("#layers input:not(:checked)").map((input) => input.value),
    );
    drawLayers();
  });
  for (const input of all(".tone input")) input.addEventListener("input", drawTones);
  // Paper always gets the whole radiograph.
  const paper = matchMedia("print");
  new ResizeObserver(() => paper.matches || drawView()).observe(byId("viewer"));
  addEventListener("beforeprint", () =>
    byId("radiograph").setAttribute("viewBox", `0 0 ${SIZE.join(" ")}`),
  );
  addEventListener("afterprint", drawView);
}
