/** When the focused control is taken away, the keyboard and a screen reader carry on from the heading above it. */
export function catchLostFocus(): void {
  // The focused element and its ancestors, which it no longer knows once it is out of the page.
  let trail: HTMLElement[] = [];
  addEventListener("focusin", (event) => {
    trail = event.composedPath().filter((target) => target instanceof HTMLElement);
  });
  const changes = new MutationObserver(() => {
    if (trail[0]?.isConnected !== false) return;
    // A dialog that closes gives the focus back within the frame, and knows better where to.
    requestAnimationFrame(() => document.activeElement === document.body && focusHeading(trail));
  });
  // The page behind a dialog takes no focus until it has stopped being inert.
  changes.observe(document.body, { childList: true, subtree: true, attributeFilter: ["inert"] });
}

function focusHeading(trail: HTMLElement[]): void {
  const places = trail.filter((element) => element.isConnected && element.matches("section, [role=dialog], body"));
  const heading = places
    .flatMap((place) => [...place.querySelectorAll<HTMLElement>("h1, h2")])
    .find((candidate) => candidate.offsetParent !== null);
  if (!heading) return;
  heading.tabIndex = -1;
  heading.focus({ preventScroll: true });
}
