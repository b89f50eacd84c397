import type { ComponentChildren, JSX } from 'preact';
import { useEffect } from 'preact/hooks';

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Saltern`;
  }, [title]);
}

export function PageHeading({ title, children }: { title: string; children?: ComponentChildren }): JSX.Element {
  useTitle(title);
  return (
    <div class="page-heading">
      <h1>{title}</h1>
      {children}
    </div>
  );
}

export type Fact = readonly [name: string, value: ComponentChildren];

/** One without a value is left out. */
export function Facts({ facts }: { facts: readonly Fact[] }): JSX.Element {
  return (
    <dl class="facts">
      {facts
        .filter(([, value]) => value)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}
