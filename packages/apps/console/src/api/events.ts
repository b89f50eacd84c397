import { SharedValue } from '../state/shared-value.ts';
import { checkContact, outage } from './contact.ts';
import { apiUrl } from './http.ts';

const TAGS = ['salt/job/*', 'salt/batch/*', 'salt/auth', 'salt/key', 'salt/minion/*'];
const RETRY_MS = 5000;

/** Whether events arrive. Without them, pages still refresh by the clock. */
export const isLive = new SharedValue(false);

const listeners = new Set<(tag: string) => void>();

/** Returns how to stop. */
export function onEvent(listener: (tag: string) => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** Tags alone, as they only say when to ask again: the data of 5,000 state runs would choke the page. */
function streamUrl(): URL {
  const url = apiUrl('events');
  url.search = new URLSearchParams([['data', 'false'], ...TAGS.map((tag) => ['tag', tag])]).toString();
  return url;
}

/** Only while the tab can be seen, since a browser allows all its tabs six connections to a host. Returns how to stop. */
export function followEvents(): () => void {
  let source: EventSource | undefined;
  let retry: number | undefined;

  function close(): void {
    clearTimeout(retry);
    source?.close();
    isLive.set(false);
  }

  function open(): void {
    close();
    if (document.hidden || outage.value) return;
    source = new EventSource(streamUrl());
    source.onopen = () => isLive.set(true);
    source.onmessage = ({ data }) => {
      const { tag }: { tag: string } = JSON.parse(data);
      for (const listener of listeners) listener(tag);
    };
    source.onerror = () => {
      if (isLive.value) checkContact();
      isLive.set(false);
      // The browser tries again by itself, but not after a refusal.
      if (source?.readyState === EventSource.CLOSED) retry = setTimeout(open, RETRY_MS);
    };
  }

  open();
  document.addEventListener('visibilitychange', open);
  // A stream from a frozen master stays open and empty, even when another has taken its place.
  const stopFollowing = outage.follow(open);
  return () => {
    stopFollowing();
    document.removeEventListener('visibilitychange', open);
    close();
  };
}
