import type { Counts, JobStatus } from '@saltern/overview';
import type { JSX } from 'preact';
import { SharedValue, useShared } from '../state/shared-value.ts';
import { agoText, FAILURES_FIRST, JOB_STATUSES, TARGET_STATUSES, type Wording } from './wording.ts';

/** A word with its colour and a mark, so that colour alone never has to tell. */
export function Status({ of: [label, tone] }: { of: Wording }): JSX.Element {
  return <span class={`status ${tone}`}>{label}</span>;
}

/** A job that ran to its end is still no success if minions failed. */
export function StatusOfJob({ status, counts }: { status: JobStatus; counts: Counts }): JSX.Element {
  const isFlawed = status === 'complete' && Object.keys(counts).some((standing) => standing !== 'succeeded');
  return <Status of={isFlawed ? ['With failures', 'bad'] : JOB_STATUSES[status]} />;
}

/** Before a job's arguments, whose end may be cut off. */
export function PreviewMark({ job }: { job: { readonly test: boolean } }): JSX.Element | null {
  return job.test ? <code class="preview">test=True</code> : null;
}

/** For pages that do not refresh. */
const ticks = new SharedValue(0);
setInterval(() => ticks.set(ticks.value + 1), 30_000);

export function Ago({ ms }: { ms: number }): JSX.Element {
  useShared(ticks);
  const moment = new Date(ms);
  return (
    <time dateTime={moment.toISOString()} title={moment.toLocaleString()}>
      {agoText(Date.now() - ms)}
    </time>
  );
}

/** Only a picture of the counts, which always stand beside it in words. */
export function Meter({ counts }: { counts: Counts }): JSX.Element {
  return (
    <span class="meter" aria-hidden="true">
      {FAILURES_FIRST.filter((standing) => counts[standing]).map((standing) => (
        <span key={standing} class={TARGET_STATUSES[standing][1]} style={{ flexGrow: counts[standing] }} />
      ))}
    </span>
  );
}

export function Placeholder(): JSX.Element {
  return <span class="placeholder" />;
}
