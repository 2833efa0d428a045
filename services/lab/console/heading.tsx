import type { JSX } from 'preact';
import { useLayoutEffect } from 'preact/hooks';

/** Whether the last click, or Enter, was on a link within the view. */
let picked = false;

function reveal(): void {
  const heading = document.querySelector<HTMLElement>('.question');
  heading?.focus({ preventScroll: true });
  heading?.scrollIntoView();
}

addEventListener('click', ({ target }) => {
  const link = (target as Element).closest('main a[href^="#"]');
  picked = link !== null;
  if (link?.getAttribute('aria-current') === 'true') reveal();
});

/**
 * Names the item that is open. It takes the focus, and on a narrow screen comes to the top, when that item was picked
 * from a list, or the address names it and nothing has the focus.
 */
export function Heading({ of, children }: { of: unknown; children: string }): JSX.Element {
  useLayoutEffect(() => {
    if (picked || (document.activeElement === document.body && /^#\w+\/\w/.test(location.hash))) reveal();
    picked = false;
  }, [of]);
  return (
    <h2 class="question" dir="auto" tabIndex={-1}>
      {children}
    </h2>
  );
}
