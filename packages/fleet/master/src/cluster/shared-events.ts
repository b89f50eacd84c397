import type { BusEvent } from '@saltern/client';
import type { EventBus } from '../events.ts';
import type { Mailbox } from './mailbox.ts';
import type { Membership } from './membership.ts';

/** Sends this master's events to the masters where somebody listens. Gives how to tell a newcomer whether here anyone does. */
export function shareEvents(events: EventBus, membership: Membership, mailbox: Mailbox): (to?: string) => void {
  const audience = new Set<string>();
  let stopSending: (() => void) | undefined;

  function send(event: BusEvent): void {
    for (const master of audience) mailbox.postIfAble('event', event, master);
  }

  function noteListening(master: string, isListening: boolean): void {
    audience[isListening ? 'add' : 'delete'](master);
    stopSending?.();
    stopSending = audience.size > 0 ? events.listenToOwn(send) : undefined;
  }

  const announce = (to?: string): void => mailbox.post('listening', { isListening: events.hasAudience() }, to);
  events.onAudience = () => announce();
  mailbox.on('listening', ({ isListening }, master) => noteListening(master, isListening));
  mailbox.on('event', (event) => events.deliver(event));
  membership.on('gone', (master) => noteListening(master, false));
  return announce;
}
