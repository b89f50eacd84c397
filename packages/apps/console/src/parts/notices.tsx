import type { ComponentChildren, JSX } from 'preact';
import type { ApiFault } from '../api/http.ts';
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

export function Problem({ fault }: { fault?: ApiFault }): JSX.Element | null {
  if (!fault) return null;
  return (
    <p class={`notice ${fault.kind === 'refused' || fault.kind === 'authentication' ? 'bad' : 'doubt'}`} role="alert">
      <strong>{fault.message}</strong> {remedyOf(fault)}
    </p>
  );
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
  const { data, fault } = props.query;
  return (
    <>
      <Problem fault={fault} />
      {data !== undefined && props.children(data)}
      {data === undefined && !fault && (
        <p class="empty loading" role="status">
          Loading…
        </p>
      )}
    </>
  );
}
