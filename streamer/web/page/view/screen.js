// Draws the page at most once a frame, and holds what went wrong with a person's last action.

let draw, scheduled = false;

export const screen = {failure: ''};

export function onDraw(callback) {
  draw = callback;
}

export function redraw() {
  if (scheduled) return;
  scheduled = true;
  // A hidden tab gets no frames, but its title should still say that a run waits.
  (document.hidden ? callback => setTimeout(callback, 1000) : requestAnimationFrame)(() => {
    scheduled = false;
    draw();
  });
}

/** Makes an event handler of an action. The page is drawn again after it, with its error if it fails. */
export const action = work => async event => {
  event?.preventDefault();
  screen.failure = '';
  redraw();
  try {
    await work(event);
  } catch (error) {
    screen.failure = error.message;
  }
  redraw();
};
