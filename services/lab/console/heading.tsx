import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

let picked = false;
addEventListener('click', ({ target }) => (picked = Boolean((target as Element).closest('main a[href^="#"]'))));

/** Names what is open. When that was picked from a list, it takes the focus, and on a narrow screen comes to the top. */
export function Heading({ of, children }: { of: unknown; children: string }): JSX.Element {
  const heading = useRef<HTMLHeadingElement>(null);
  useLayoutEffect(() => {
    if (!picked) return;
    picked = false;
    heading.current?.focus({ preventScroll: true });
    heading.current?.scrollIntoView();
  }, [of]);
  return (
    <h2 ref={heading} class="question" dir="auto" tabIndex={-1}>
      {children}
    </h2>
  );
}
