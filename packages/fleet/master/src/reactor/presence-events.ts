import type { Parts, Service } from '../parts.ts';

const LOOK_EVERY_MS = 1000;

/** `salt/presence/change` within a second of minions coming or going, and `salt/presence/present` at intervals. */
export const startPresenceEvents: Service<Parts<'cluster' | 'events' | 'keys' | 'presence' | 'settings'>> = async ({
  settings,
  keys,
  presence,
  events,
  cluster,
}) => {
  if (!settings.presence_events) return undefined;
  const intervalMs = settings.loop_interval * 1000;
  let known = new Set<string>();
  let listedSlot: number | undefined;
  let speaks = false;
  let isLooking = false;

  async function look(): Promise<void> {
    const present = keys.acceptedMinions().filter((minion) => presence.isConnected(minion));
    const [before, now] = [known, new Set(present)];
    const change = { new: present.filter((id) => !before.has(id)), lost: [...before].filter((id) => !now.has(id)) };
    const slot = Math.floor(Date.now() / intervalMs);
    const isDue = slot !== listedSlot;
    const hasChanged = change.new.length + change.lost.length > 0;
    if (!isDue && !hasChanged) return;
    // Every master of a cluster sees the same minions, so one speaks for all in each interval.
    if (isDue) speaks = await cluster.once('presence-events', slot * intervalMs);
    [known, listedSlot] = [now, slot];
    if (!speaks) return;
    if (hasChanged) events.emit('salt/presence/change', () => change);
    events.emit('salt/presence/present', () => ({ present }));
  }

  const timer = setInterval(() => {
    if (isLooking) return;
    isLooking = true;
    // A store that is down is reported elsewhere, and the next look makes up for this one.
    void look()
      .catch(() => {})
      .finally(() => {
        isLooking = false;
      });
  }, LOOK_EVERY_MS);
  return () => clearInterval(timer);
};
