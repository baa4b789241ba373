// Draws people from above, with one panel for each run. It fills in between frames.
function crowdPainter(scene, canvas) {
  const pen = canvas.getContext("2d"), {low, high, floor, walls} = scene.plan, count = scene.robots.length;
  const [wide, tall] = [high[0] - low[0], high[1] - low[1]], top = 56;
  const zoomWith = (columns) => Math.min(canvas.width / columns / wide, (1200 * columns / count - top) / tall);
  const columns = zoomWith(count) > zoomWith(1) ? count : 1, zoom = 0.98 * zoomWith(columns);
  const [width, height] = [canvas.width / columns, top + tall * zoom];
  canvas.height = height * count / columns;

  function shape(rings, fill, line) {
    pen.beginPath();
    for (const ring of rings) {
      ring.forEach(([x, y], k) => k ? pen.lineTo(x, y) : pen.moveTo(x, y));
      if (fill) pen.closePath();
    }
    if (fill) { pen.fillStyle = fill; pen.fill("evenodd"); }
    if (line) { pen.strokeStyle = line; pen.stroke(); }
  }

  function disc(x, y, along, across, yaw, fill) {
    pen.beginPath();
    pen.ellipse(x, y, along, across, yaw, 0, 2 * Math.PI);
    pen.fillStyle = fill;
    pen.fill();
  }

  function people(now, next, part) {
    const later = new Map(), latest = new Map();
    for (let i = 0; i < next.length; i += 6) later.set(next[i + 4], next.slice(i, i + 2));
    for (let i = 0; i < now.length; i += 6) {
      const [, , yaw, radius, id, group] = now.slice(i, i + 6);
      const [x, y] = between(now.slice(i, i + 2), later.get(id), part);
      const colour = group < 0 ? "#7d8791" : `hsl(${group * 137.5 % 360} 65% 45%)`;
      if (group >= 0 && latest.has(group)) shape([[latest.get(group), [x, y]]], null, colour);
      latest.set(group, [x, y]);
      disc(x, y, 0.7 * radius, 1.15 * radius, yaw, colour);
      disc(x + 0.35 * radius * Math.cos(yaw), y + 0.35 * radius * Math.sin(yaw), radius / 2, radius / 2, 0, "#26303a");
    }
  }

  const between = (from, to, part) => from.map((value, axis) => value + part * ((to ?? from)[axis] - value));

  return (shown, {exact}) => {
    pen.clearRect(0, 0, canvas.width, canvas.height);
    scene.robots.forEach((run, number) => {
      const left = (number % columns + 0.5) * width - wide * zoom / 2, above = Math.floor(number / columns) * height;
      const at = Math.min(shown, run.frames.length - 1), part = exact - shown;
      label(pen, run, shown, left, above + 38);
      pen.save();
      pen.transform(zoom, 0, 0, -zoom, left - low[0] * zoom, above + top + high[1] * zoom);
      pen.beginPath();
      pen.rect(low[0], low[1], wide, tall);
      pen.clip();
      pen.lineWidth = 2 / zoom;
      shape(floor, "#f1f3f5", "#5b6670");
      for (const wall of walls) shape([wall], "#5b6670");
      for (const thing of run.things) shape([thing], "#d9a05b");
      people(run.frames[at], run.frames[at + 1] ?? [], part);
      if (run.path) {
        const here = between(run.path[at], run.path[at + 1], part);
        shape([[...run.path.slice(0, at + 1), here]], null, run.colour);
        disc(...here, run.reach, run.reach, 0, run.colour);
      }
      pen.restore();
    });
  };
}
