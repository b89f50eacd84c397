import { describeError } from '@saltern/values';
import type { Parts, Service } from '../parts.ts';
import type { Reactor, ReactorParts } from './reactor.ts';

export const startReactor: Service<ReactorParts & Parts<'reloads'>> = async (parts) => {
  let reactor: Reactor | undefined;
  let stopListening: (() => void) | undefined;

  async function followConfig(): Promise<void> {
    if (reactor) return reactor.reload();
    if (parts.settings.reactor.length === 0) return;
    reactor = new (await import('./reactor.ts')).Reactor(parts);
    // Its own events alone, so that a cluster reacts to each once.
    stopListening = parts.events.listenToOwn((event) => {
      try {
        reactor?.take(event);
      } catch (error) {
        parts.log.error(`The reactor cannot take the event ${event.tag}: ${describeError(error)}`);
      }
    });
  }

  await followConfig();
  parts.reloads.push(followConfig);
  return () => {
    stopListening?.();
    return reactor?.stop();
  };
};
