import type { ComponentChildren, JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { type ApiFault, faultOf } from '../api/http.ts';
import { Problem } from './notices.tsx';

export interface Action {
  readonly fault?: ApiFault;
  readonly isBusy: boolean;
  /** Does nothing while the last piece of work lasts. */
  run(work: () => Promise<unknown>): Promise<void>;
}

export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, 'run'>>({ isBusy: false });
  async function run(work: () => Promise<unknown>): Promise<void> {
    if (state.isBusy) return;
    setState({ isBusy: true });
    try {
      await work();
      setState({ isBusy: false });
    } catch (error) {
      setState({ isBusy: false, fault: faultOf(error) });
    }
  }
  return { ...state, run };
}

interface Props {
  readonly title: string;
  readonly verb: string;
  readonly isHarmful?: boolean;
  readonly children: ComponentChildren;
  act(): Promise<unknown>;
  onClose(): void;
}

/** Asks before acting, and stays open to say why if that fails. Enter alone cancels. */
export function Confirmation({ title, verb, isHarmful, children, act, onClose }: Props): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  const action = useAction();
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const close = (): void => dialog.current?.close();
  return (
    <dialog ref={dialog} aria-labelledby="question" onClose={onClose}>
      <h2 id="question">{title}</h2>
      {children}
      <Problem fault={action.fault} />
      <div class="buttons">
        <button type="button" autofocus onClick={close}>
          Cancel
        </button>
        <button
          type="button"
          class={isHarmful ? 'harmful' : 'primary'}
          aria-disabled={action.isBusy}
          onClick={() => action.run(() => act().then(close))}
        >
          {verb}
        </button>
      </div>
    </dialog>
  );
}
