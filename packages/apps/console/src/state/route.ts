import { SharedValue } from './shared-value.ts';

/** All that a page shows is in its address: `#/jobs/20260307091502123456?minion=web1`. */
export interface Route {
  readonly page: string;
  /** A minion's or a job's id. */
  readonly subject?: string;
  readonly query: URLSearchParams;
}

export type Parameters = Readonly<Record<string, string | undefined>>;

function routeOf(hash: string): Route {
  const [, page, subject = '', query] = /^#?\/?([^/?]*)\/?([^?]*)\??(.*)$/s.exec(hash) ?? [];
  // This decoding leaves a stray % as it is, where `decodeURIComponent` would throw.
  const decoded = new URLSearchParams(`id=${subject.replace(/[+&]/g, encodeURIComponent)}`).get('id');
  return { page: page || 'overview', subject: decoded || undefined, query: new URLSearchParams(query) };
}

export const route = new SharedValue(routeOf(location.hash));

export const followAddress = (): void => addEventListener('hashchange', () => route.set(routeOf(location.hash)));

export function addressOf(page: string, subject?: string, parameters: Parameters = {}): string {
  const query = new URLSearchParams(Object.entries(parameters).flatMap(([name, text]) => (text ? [[name, text]] : [])));
  return `#/${page}${subject ? `/${encodeURIComponent(subject)}` : ''}${query.size > 0 ? `?${query}` : ''}`;
}

/** This page's address with other parameters. */
export function addressWith(changes: Parameters): string {
  const { page, subject, query } = route.value;
  return addressOf(page, subject, { ...Object.fromEntries(query), ...changes });
}

export const go = (address: string): void => location.assign(address);

/** For what changes with every key press, and would fill the history. */
export function amend(changes: Parameters): void {
  const address = addressWith(changes);
  // At once: `hashchange` comes later, and a refresh in between would take a typed letter back.
  route.set(routeOf(address));
  history.replaceState(history.state, '', address);
}

/** A parameter that has to be one of some words. */
export const choiceOf = <Word extends string>(text: string | null, words: readonly Word[]): Word | undefined =>
  words.find((word) => word === text);
