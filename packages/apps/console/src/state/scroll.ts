// The page itself never scrolls, and so the browser restores nothing on Back and Forward.

const SCROLLERS = 'main, .long-table, .panel';

type Positions = Map<string, { readonly top: number; readonly left: number }>;

const byEntry = new Map<number, Positions>();

/** Names the present entry of the history, which an address does not: one may stand there twice. */
function currentEntry(): number {
  if (typeof history.state !== 'number') history.replaceState(Math.random(), '');
  return history.state;
}

const scrollers = (): [string, Element][] =>
  Array.from(document.querySelectorAll(SCROLLERS), (box) => [
    `${box.className} ${(box.querySelector(':scope > table[aria-label]') ?? box).ariaLabel}`,
    box,
  ]);

/** Each part goes to its place once it has loaded far enough, unless the user has begun to move about. */
function restore(positions: Positions, done: AbortController): void {
  function tryAll(): void {
    for (const [name, box] of scrollers()) {
      const position = positions.get(name);
      if (!position || box.scrollHeight - box.clientHeight + 1 < position.top) continue;
      box.scrollTo(position);
      positions.delete(name);
    }
    if (positions.size === 0) done.abort();
  }
  const observer = new MutationObserver(tryAll);
  observer.observe(document.body, { childList: true, subtree: true, attributes: true });
  done.signal.addEventListener('abort', () => observer.disconnect());
  for (const act of ['wheel', 'pointerdown', 'keydown'])
    addEventListener(act, () => done.abort(), { signal: done.signal, passive: true });
}

/** Before `followAddress`, since it has to see the page that is being left. */
export function keepScrollPositions(): void {
  let entry = currentEntry();
  let restoring = new AbortController();
  addEventListener('hashchange', () => {
    restoring.abort();
    byEntry.set(entry, new Map(scrollers().map(([name, box]) => [name, { top: box.scrollTop, left: box.scrollLeft }])));
    [entry, restoring] = [currentEntry(), new AbortController()];
    const positions = byEntry.get(entry);
    if (positions) restore(positions, restoring);
  });
}
