import { describeError } from '@saltern/values';
import type { Service } from '../parts.ts';
import type { ReactorParts } from './reactor.ts';

export const startReactor: Service<ReactorParts> = async (parts) => {
  if (parts.settings.reactor.length === 0) return undefined;
  const reactor = new (await import('./reactor.ts')).Reactor(parts);
  // Its own events alone, so that a cluster reacts to each once.
  const stopListening = parts.events.listenToOwn((event) => {
    try {
      reactor.take(event);
    } catch (error) {
      parts.log.error(`The reactor cannot take the event ${event.tag}: ${describeError(error)}`);
    }
  });
  return () => {
    stopListening();
    return reactor.stop();
  };
};
