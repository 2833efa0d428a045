import type { ComponentChildren, JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

interface DialogProps {
  /** It opens again for each new one. */
  of: unknown;
  title: string;
  onClose(): void;
  children: ComponentChildren;
}

/** Close it with the element's own `close()`, which gives the focus back to where it was. */
export function Dialog({ of, title, onClose, children }: DialogProps): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), [of]);
  return (
    <dialog ref={dialog} class="card" aria-label={title} onClose={() => dialog.current?.open || onClose()}>
      <header>
        <h2>{title}</h2>
        <button type="button" onClick={() => dialog.current?.close()}>
          Close
        </button>
      </header>
      {children}
    </dialog>
  );
}

export function Toast({ onDismiss, children }: { onDismiss(): void; children: ComponentChildren }): JSX.Element {
  return (
    <p class="toast" role="alert">
      {children}{' '}
      <button type="button" onClick={onDismiss}>
        Dismiss
      </button>
    </p>
  );
}
