import type { ComponentChildren, JSX } from 'preact';
import { outage } from '../api/contact.ts';
import type { ApiFault } from '../api/http.ts';
import { useShared } from '../state/shared-value.ts';
import type { Query } from '../state/use-query.ts';

function remedyOf({ kind, needs }: ApiFault): ComponentChildren {
  if (kind === 'authorization') {
    return (
      <>
        It needs <code>{needs}</code> in the master's <code>external_auth</code>.
      </>
    );
  }
  if (kind !== 'disabled') return undefined;
  return (
    <>
      Add <code>{needs}</code> to the master's <code>netapi_enable_clients</code>.
    </>
  );
}

/** `children` say what follows from it, where there is no setting to name. */
export function Problem({ fault, children }: { fault?: ApiFault; children?: ComponentChildren }): JSX.Element | null {
  if (!fault) return null;
  return (
    <p class={`notice ${fault.kind === 'refused' || fault.kind === 'authentication' ? 'bad' : 'doubt'}`} role="alert">
      <strong>{fault.message}</strong> {remedyOf(fault) ?? children}
    </p>
  );
}

const ageText = (ms: number): string => `What you see is from ${new Date(ms).toLocaleTimeString()}.`;

/** One notice for all that the page shows. */
export function OutageNotice(): JSX.Element {
  const now = useShared(outage);
  return <Problem fault={now?.fault}>{now && `${ageText(now.sinceMs)} The page keeps trying.`}</Problem>;
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }): JSX.Element {
  return (
    <div class="empty">
      <p class="empty-title">{title}</p>
      {children && <p>{children}</p>}
    </div>
  );
}

/** What a query gave, under its fault if there is one, or a sign that it is awaited. */
export function Loaded<T>(props: { query: Query<T>; children: (data: T) => ComponentChildren }): JSX.Element {
  const { data, asOfMs } = props.query;
  const isCutOff = useShared(outage) !== undefined;
  const fault = isCutOff && props.query.fault?.kind === 'unreachable' ? undefined : props.query.fault;
  return (
    <>
      <Problem fault={fault}>{asOfMs !== undefined && ageText(asOfMs)}</Problem>
      {data !== undefined && props.children(data)}
      {data === undefined && !fault && (
        <p class="empty loading" role="status">
          {isCutOff ? 'Waiting for an answer…' : 'Loading…'}
        </p>
      )}
    </>
  );
}
