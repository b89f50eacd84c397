import type { JobStatus, StateOutcome, Tally, TargetStatus } from '@saltern/overview';

/** How a thing is going, which decides its colour and its mark. */
export type Tone = 'good' | 'bad' | 'doubt' | 'busy' | 'change' | 'idle' | 'void';
export type Wording = readonly [label: string, tone: Tone];

/** In the order in which they are listed: failures first. */
export const TARGET_STATUSES: Readonly<Record<TargetStatus, Wording>> = {
  failed: ['Failed', 'bad'],
  unhealthy: ['Unhealthy', 'bad'],
  interrupted: ['Interrupted', 'bad'],
  silent: ['Silent', 'doubt'],
  not_connected: ['Not connected', 'doubt'],
  succeeded: ['Succeeded', 'good'],
  checking: ['Checking', 'busy'],
  running: ['Running', 'busy'],
  waiting: ['Waiting', 'idle'],
  skipped: ['Skipped', 'void'],
};

export const FAILURES_FIRST = Object.keys(TARGET_STATUSES) as TargetStatus[];

export const JOB_STATUSES: Readonly<Record<JobStatus, Wording>> = {
  running: ['Running', 'busy'],
  paused: ['Paused', 'doubt'],
  stopping: ['Stopping', 'doubt'],
  complete: ['Complete', 'good'],
  halted: ['Halted', 'bad'],
};

export const OUTCOMES: Readonly<Record<StateOutcome, Wording>> = {
  failed: ['Failed', 'bad'],
  would_change: ['Would change', 'doubt'],
  changed: ['Changed', 'change'],
  unchanged: ['Unchanged', 'good'],
};

export const presenceOf = (isConnected: boolean): Wording =>
  isConnected ? ['Connected', 'good'] : ['Not connected', 'doubt'];

export const isOver = (status: JobStatus): boolean => status === 'complete' || status === 'halted';

export const numeral = (count: number): string => count.toLocaleString('en');

export const counted = (count: number, noun: string): string => `${numeral(count)} ${noun}${count === 1 ? '' : 's'}`;

export function tallyText({ total, failed, changed, would_change }: Tally): string {
  const counts = Object.entries({ failed, changed, 'would change': would_change }).filter(([, count]) => count > 0);
  return `${counted(total, 'state')}, ${counts.map(([label, count]) => `${count} ${label}`).join(', ') || 'no changes'}`;
}

export function durationText(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)} s`;
  const minutes = Math.floor(Math.round(ms / 1000) / 60);
  if (minutes < 60) return `${minutes} min ${Math.round(ms / 1000) % 60} s`;
  return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export function agoText(ms: number): string {
  const minutes = Math.floor(ms / 60_000);
  if (minutes < 1) return 'just now';
  if (minutes < 60) return `${minutes} min ago`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)} h ago` : `${Math.floor(minutes / (24 * 60))} days ago`;
}

/** A job's id is the time of its start, in UTC. */
export const startOfJid = (jid: string): number =>
  Date.parse(jid.replace(/^(.{4})(..)(..)(..)(..)(..)(...).*/, '$1-$2-$3T$4:$5:$6.$7Z'));
