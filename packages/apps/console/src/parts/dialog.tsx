import type { ComponentChildren, JSX } from 'preact';
import { useId, useLayoutEffect, useRef } from 'preact/hooks';

interface Props {
  readonly title: string;
  readonly class?: string;
  /** It cannot be left while a request is on its way: to close it would look as if that had been called off. */
  readonly isBusy?: boolean;
  /** `close` also gives the focus back to what opened it. */
  children(close: () => void): ComponentChildren;
  onClose(): void;
}

export function Dialog({ title, class: look, isBusy, children, onClose }: Props): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog
      ref={dialog}
      class={look}
      aria-labelledby={id}
      onClose={onClose}
      // A browser lets a page refuse only the first `cancel`.
      onKeyDown={(event) => isBusy && event.key === 'Escape' && event.preventDefault()}
      onCancel={(event) => isBusy && event.preventDefault()}
    >
      <h2 id={id}>{title}</h2>
      {children(() => dialog.current?.close())}
    </dialog>
  );
}
