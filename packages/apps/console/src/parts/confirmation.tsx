import type { ComponentChildren, JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { onContactBack } from '../api/contact.ts';
import { ApiFault, faultOf } from '../api/http.ts';
import { Dialog } from './dialog.tsx';
import { Problem } from './notices.tsx';

export interface Action {
  readonly fault?: ApiFault;
  readonly isBusy: boolean;
  /** Does nothing while the last piece of work lasts. */
  run(work: () => Promise<unknown>): Promise<void>;
  /** Takes the fault away, once what it spoke of has changed. */
  forget(): void;
}

const IN_DOUBT = new ApiFault(
  'unreachable',
  'The master answers again, but the last try got no answer. See whether it took effect before you try again.',
);

/** What `isRepeatable` does no harm when it is done twice, and so needs no warning after an outage. */
export function useAction({ isRepeatable = false } = {}): Action {
  const [state, setState] = useState<Pick<Action, 'fault' | 'isBusy'>>({ isBusy: false });
  // The state follows only with the next render, and a second click may come before that.
  const isAtWork = useRef(false);
  async function run(work: () => Promise<unknown>): Promise<void> {
    if (isAtWork.current) return;
    isAtWork.current = true;
    setState({ isBusy: true });
    try {
      await work();
      setState({ isBusy: false });
    } catch (error) {
      setState({ isBusy: false, fault: faultOf(error) });
    }
    isAtWork.current = false;
  }
  const afterOutage = (old: typeof state): typeof state =>
    old.fault?.kind === 'unreachable' ? { ...old, fault: isRepeatable ? undefined : IN_DOUBT } : old;
  useLayoutEffect(() => onContactBack(() => setState(afterOutage)), []);
  return { ...state, run, forget: () => setState((old) => (old.fault ? { isBusy: old.isBusy } : old)) };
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
  const { fault, isBusy, run } = useAction();
  return (
    <Dialog title={title} isBusy={isBusy} onClose={onClose}>
      {(close) => (
        <>
          {children}
          <Problem fault={fault} />
          <div class="buttons">
            <button type="button" autofocus aria-disabled={isBusy} onClick={() => isBusy || close()}>
              Cancel
            </button>
            <button
              type="button"
              class={isHarmful ? 'harmful' : 'primary'}
              aria-disabled={isBusy}
              // The second half of a double click may be that which opened the question.
              onClick={({ detail }) => detail <= 1 && run(() => act().then(close))}
            >
              {isBusy ? `${verb}…` : verb}
            </button>
          </div>
        </>
      )}
    </Dialog>
  );
}
