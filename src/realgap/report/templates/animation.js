// Plays each scene. A painter draws one frame of it, seen from two angles.
for (const figure of document.querySelectorAll(".animation")) {
  const scene = JSON.parse(figure.querySelector("script").textContent);
  const [canvas, button, slider, clock, speed, follow] =
    ["canvas", "button", "input", "output", "select", "label"].map((tag) => figure.querySelector(tag));
  const paint = (scene.plan ? crowdPainter : scene.radii ? rodPainter : solidPainter)(scene, canvas);
  const last = scene.count - 1, view = {azimuth: scene.azimuth, elevation: scene.elevation};
  let frame = 0, before = null, inSight = false;
  let playing = !matchMedia("(prefers-reduced-motion: reduce)").matches;
  slider.max = last;
  follow.hidden = !scene.close;
  if (!scene.radii) speed.value = last / scene.rate > 30 && !scene.plan ? "5" : "1";

  function draw() {
    const shown = Math.floor(frame);
    paint(shown, {...view, playing, exact: frame, follows: scene.close && follow.control.checked});
    slider.value = shown;
    clock.textContent = (scene.start + shown / scene.rate).toFixed(2) + " s";
    button.textContent = playing ? "Pause" : "Play";
  }

  function tick(now) {
    if (playing && before !== null && (inSight || scene.radii)) {
      frame = (frame + (now - before) / 1000 * scene.rate * speed.value) % (last + 1);
      draw();
    }
    before = now;
    requestAnimationFrame(tick);
  }

  button.onclick = () => { playing = !playing; draw(); };
  slider.oninput = () => { playing = false; frame = Number(slider.value); draw(); };
  follow.onchange = draw;
  canvas.onpointermove = (event) => {
    if (!event.buttons) return;
    view.azimuth -= event.movementX / 150;
    view.elevation = Math.max(-1.57, Math.min(1.57, view.elevation + event.movementY / 150));
    draw();
  };
  new IntersectionObserver((seen) => { inSight = seen.at(-1).isIntersecting; }).observe(canvas);
  draw();
  requestAnimationFrame(tick);
}

function label(pen, robot, shown, x, y) {
  const ended = shown >= (robot.ends ?? Infinity) ? " (failed)" : "";
  pen.font = "26px system-ui, sans-serif";
  pen.fillStyle = robot.colour;
  pen.fillText("● " + robot.name + ended, x, y);
}
