import {
  type JobAccepted,
  type JobRequest,
  type JobUpdate,
  LEFT_OUT,
  type MasterSocket,
  noReturnText,
} from '@saltern/client';
import { CompactMapping } from '@saltern/codecs';
import { compareText, repr, type Value } from '@saltern/values';
import type { Printer } from '../output/printer.ts';
import { isTerminal, writeError, writeOut } from '../output/streams.ts';
import type { DisplayFlags } from './flags.ts';
import { hasReturn, isMissing, JobView, type MinionView } from './job-view.ts';
import { Progress } from './progress.ts';
import { closingLines, countSummary, RULE } from './summaries.ts';

const NO_MATCH_STATUS = 2;
const INTERRUPTED_STATUS = 130;

export function reportNoMatch(): number {
  writeOut('No minions matched the target. No command was sent, no jid was assigned.\n');
  writeError('ERROR: No return received\n');
  return NO_MATCH_STATUS;
}

export function reportLeftOut({ leftOut = [] }: Pick<JobAccepted, 'leftOut'>): void {
  if (leftOut.length > 0) writeError(`${LEFT_OUT}: ${repr([...leftOut])}\n`);
}

/** 0 only if every target returned with success. A batch gives the highest status of any minion, as in Salt. */
function exitStatusOf(view: JobView, { hideTimeout }: DisplayFlags): number {
  const bad = view.those(
    (minion) =>
      minion.undo !== undefined ||
      minion.isDrained === true ||
      ((minion.failed || minion.condition !== 'returned') && !(hideTimeout && isMissing(minion))),
  );
  if (bad.length === 0) return view.accepted.leftOut?.length ? 1 : 0;
  return view.accepted.batched
    ? bad.reduce((highest, { retcode = 1 }) => Math.max(highest, Math.min(retcode, 255)), 1)
    : 1;
}

/** Standard output, as Salt's own. */
class Results {
  private readonly printed = new Set<string>();

  constructor(
    private readonly view: JobView,
    private readonly printer: Printer,
    private readonly flags: DisplayFlags,
    private readonly progress: Progress,
  ) {}

  begin(): void {
    const { jid, accepted } = this.view;
    const { verbose, showJid } = this.flags;
    if (this.flags.static) return;
    if (accepted.switched) writeOut('\nNOTICE: Too many minions targeted, switching to batch execution.\n');
    if (verbose) writeOut(`Executing job with jid ${jid}\n${RULE}\n\n`);
    else if (showJid) writeOut(`jid: ${jid}\n`);
  }

  take(update: JobUpdate): void {
    if (this.flags.static) return;
    if (update.type === 'wave' && this.view.accepted.batched) {
      this.progress.clear();
      writeOut(`\nExecuting run on ${repr([...update.minions])}\n\n`);
    }
    if (update.type !== 'target') return;
    const minion = this.view.minions.get(update.minion);
    if (minion && hasReturn(minion)) this.print(minion, update.value ?? null);
    else if (minion?.condition === 'not_connected' || minion?.condition === 'not_drained') this.print(minion);
  }

  end(): void {
    const { returns } = this.view;
    if (returns instanceof CompactMapping) {
      for (const minion of this.view.those((each) => !hasReturn(each))) {
        const text = this.insteadOfReturn(minion);
        if (text !== undefined) returns.set(minion.minion, text);
      }
      const suggesting = this.view.those(({ outputter }) => Boolean(outputter));
      this.printer.print(returns.sort(), suggesting.sort((a, b) => compareText(a.minion, b.minion))[0]?.outputter);
    } else for (const minion of this.view.those(isMissing)) this.print(minion);
    // Beside a format for programs it would spoil the output, so Salt leaves it out; here it goes to standard error.
    const write = this.printer.style.settings.output === undefined ? writeOut : writeError;
    if (this.flags.summary) write(countSummary(this.view, this.flags.verbose === true));
  }

  private insteadOfReturn(minion: MinionView): string | undefined {
    return this.flags.hideTimeout ? undefined : noReturnText(minion.condition, this.view.jid);
  }

  private print(minion: MinionView, value: Value | undefined = this.insteadOfReturn(minion)): void {
    if (value === undefined || this.printed.has(minion.minion)) return;
    this.printed.add(minion.minion);
    this.progress.clear();
    if (minion.condition === 'not_connected' && this.view.accepted.batched && !hasReturn(minion)) {
      writeOut(`Minion ${this.printer.style.show(minion.minion)} did not respond. No job will be sent.\n`);
    } else this.printer.print(new Map([[minion.minion, value]]), minion.outputter);
  }
}

function detachOnInterrupt(jid: string, progress: Progress): () => void {
  const detach = (): void => {
    progress.stop();
    const ways = [
      `batch.watch ${jid}    to follow it again`,
      `batch.stop ${jid}     to start no further minion`,
      `jobs.lookup_jid ${jid}    for its returns`,
    ];
    writeError(`\nDetached. The master goes on with job ${jid}:\n${ways.map((way) => `  salt-run ${way}\n`).join('')}`);
    process.exit(INTERRUPTED_STATUS);
  };
  process.once('SIGINT', detach);
  return () => process.off('SIGINT', detach);
}

/** Submits a job, or takes up one by its id, and shows it to its end. Gives the exit status. */
export async function followJob(
  socket: Pick<MasterSocket, 'follow'>,
  job: JobRequest | string,
  printer: Printer,
  flags: DisplayFlags,
): Promise<number> {
  let progress: Progress | undefined;
  const updates = socket.follow(job, () => {
    progress?.clear();
    writeError('Lost the master. The job goes on when it is back; waiting for that.\n');
  });
  const accepted = (await updates.next()).value as JobAccepted;
  reportLeftOut(accepted);
  if (accepted.jid === undefined) {
    await updates.return(undefined);
    return reportNoMatch();
  }
  const view = new JobView(accepted, flags.static ? new CompactMapping() : undefined);
  const isWatched = isTerminal(2);
  progress = new Progress(view, printer.style.settings, isWatched ? 'live' : flags.progress ? 'lines' : 'none');
  const results = new Results(view, printer, flags, progress);
  const stayAttached = flags.hasNoMaster ? undefined : detachOnInterrupt(view.jid, progress);
  results.begin();
  try {
    for await (const update of updates) {
      view.take(update);
      results.take(update);
    }
  } finally {
    progress.stop();
    stayAttached?.();
  }
  results.end();
  const status = exitStatusOf(view, flags);
  progress.write(
    closingLines(view, progress.style, {
      inFull: isWatched || flags.progress === true,
      failed: status !== 0,
      hasNoMaster: flags.hasNoMaster,
    }),
  );
  return status;
}
