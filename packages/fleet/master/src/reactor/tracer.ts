import type { BusEvent } from '@saltern/client';
import { isMapping, type Value } from '@saltern/values';
import { ORCHESTRATION_ENTRY, sendingRun } from '../runs/causes.ts';
import type { Lineage } from './lineage.ts';

const MAX_REMEMBERED = 50_000;
const TAG_OF_WORK = /^salt\/(?:job|run|wheel|batch|state_result)\/(\d{20})\//;

export const entryOf = (data: Value | undefined, name: string): Value | undefined =>
  isMapping(data) ? data.get(name) : undefined;

/** The master's own events of a job or a run. Any other may follow from a reaction with nothing to show for it. */
export const namesItsCause = (tag: string): boolean => TAG_OF_WORK.test(tag);

/** Remembers the jobs and runs that reactions have started, at any remove, and knows their events. */
export class Tracer {
  private readonly lineages = new Map<Value | undefined, Lineage>();

  remember(jid: string, lineage: Lineage): void {
    if (this.lineages.size >= MAX_REMEMBERED) this.lineages.delete(this.lineages.keys().next().value);
    this.lineages.set(jid, lineage);
  }

  forget(jid: string): void {
    this.lineages.delete(jid);
  }

  /** It must see every event, and at once: that is how it learns of an orchestration's steps. */
  trace({ tag, data }: BusEvent): Lineage | undefined {
    if (this.lineages.size === 0) return undefined;
    const jid = TAG_OF_WORK.exec(tag)?.[1];
    const known = this.lineages.get(sendingRun()) ?? this.lineages.get(jid ?? entryOf(data, 'jid'));
    if (known || jid === undefined) return known;
    const parent = entryOf(data, ORCHESTRATION_ENTRY) ?? entryOf(entryOf(data, 'metadata'), ORCHESTRATION_ENTRY);
    const inherited = this.lineages.get(parent);
    if (inherited) this.remember(jid, inherited);
    return inherited;
  }
}
