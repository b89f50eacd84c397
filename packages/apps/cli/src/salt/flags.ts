import type { JobRequest, RolloutOptions } from '@saltern/client';
import { parseCall } from '@saltern/jobs';
import { parseSeconds } from '@saltern/text';
import { type Command, InvalidArgumentError } from 'commander';
import { addSpelling, type CommonFlags, createCommand, wholeNumber } from '../flags/command.ts';
import { addNoParseFlag } from '../flags/no-parse.ts';
import { addOutputFlags, type OutputFlags } from '../flags/output.ts';
import { addTargetFlags } from '../flags/target.ts';
import { addRolloutHelp } from './help.ts';
import { addLoginFlags, type LoginFlags } from './login.ts';

/** How a job's returns are shown. */
export interface DisplayFlags {
  readonly static?: boolean;
  readonly verbose?: boolean;
  readonly showJid?: boolean;
  readonly summary?: boolean;
  readonly hideTimeout?: boolean;
  readonly progress?: boolean;
  /** The job ends with the command, so it cannot be left to itself or retried. */
  readonly hasNoMaster?: true;
}

export interface SaltFlags extends CommonFlags, OutputFlags, DisplayFlags, LoginFlags {
  readonly timeout?: number;
  readonly async?: true;
  readonly previewTarget?: true;
  readonly confirm?: true;
  readonly doc?: true;
  readonly metadata?: string;
  readonly return?: string;
  readonly return_config?: string;
  readonly return_kwargs?: string;
  readonly noParse?: string[];
  readonly argsSeparator: string;
  readonly batch?: string;
  readonly batchWait?: number;
  readonly batchSafeLimit?: number;
  readonly batchSafeSize?: string;
  readonly batchPer?: string;
  readonly failhard?: true;
  readonly maxFailures?: string;
  readonly healthCheck?: string;
  readonly healthTimeout?: number;
  readonly soak?: number;
  readonly queueOffline?: number;
  readonly subset?: number;
  readonly undoOnFailure?: true;
  readonly undoIfCutOff?: number;
  readonly drain?: string;
  readonly restore?: string;
}

export function seconds(text: string): number {
  const amount = parseSeconds(text);
  if (amount === undefined) throw new InvalidArgumentError('It must be seconds, or a time such as 90s, 5m, 1h or 2d.');
  return amount;
}

export function saltCommand(): Command {
  const command = createCommand('salt', 'Runs a function on the minions that a target matches.')
    .argument('[target]', "A glob for the minions' ids, unless a flag says otherwise")
    .argument('[function]', 'Such as test.ping; several may be joined by commas')
    .argument('[arguments...]', 'Positional ones, and name=value');
  addTargetFlags(command)
    .option('--preview-target', 'List the minions that match, and send nothing')
    .option('--subset <n>', 'Only this many of the connected minions, picked at random', wholeNumber)
    .option(
      '-t, --timeout <time>',
      'How long a minion may take to accept the job, beyond gather_job_timeout; a running job has no limit',
      seconds,
    )
    .option('--async', "Print the job's id and leave it to the master")
    .option('--queue-offline <time>', 'Keep the job this long for minions that are not connected', seconds)
    .option(
      '-b, --batch <size>',
      'At most this many at once: 3, 25%, or steps that grow, 1,10%,50%. A percentage is of the connected ' +
        'minions, rounded down but never to 0',
    )
    .option('--batch-wait <time>', 'Let a slot rest this long before the next minion gets it', seconds)
    .option(
      '--batch-per <grain=n>',
      'At most n at once of the minions that share a value of the grain. The groups take turns, and minions ' +
        'without the grain are one group',
    )
    .option('--batch-safe-limit <n>', 'Run in batches if this many minions or more match', wholeNumber)
    .option('--batch-safe-size <size>', 'The size of those batches')
    .option('--failhard', 'Start no further minion after one has failed or gone silent')
    .option(
      '--max-failures <n>',
      'Start no further minion once more than n, or n%, have failed or are silent, unhealthy or not ' + 'connected',
    )
    .option(
      '--health-check <call>',
      'A function and its arguments; a minion frees its slot only when that succeeds. It is tried every ' + 'second',
    )
    .option(
      '--health-timeout <time>',
      'How long a minion may take to become healthy (60s). After that a check that hangs is killed, and the ' +
        'minion counts as failed and keeps its slot',
      seconds,
    )
    .option('--soak <time>', 'How long it must then stay healthy', seconds)
    .option('--undo-on-failure', 'If a minion fails or the rollout halts, undo the run on all that started it')
    .option('--undo-if-cut-off <time>', 'A minion that cannot sign in this soon after its run undoes the run', seconds)
    .option('--drain <job>', "'TARGET FUNCTION ARGS', run before each minion starts; {id} in an argument is its id")
    .option('--restore <job>', 'The same, run once that minion is healthy')
    .option('--confirm', 'Make a plan of a state run, show it, ask, and apply it with the files that were shown')
    .option('--return <returners>', 'Have each minion hand its result to these too, separated by commas')
    .option('--return_config <name>', 'The name of another set of settings for those returners')
    .option('--return_kwargs <yaml>', 'Settings of those returners for this job alone')
    .option('--metadata <yaml>', 'Data to store with the job')
    .option('--args-separator <text>', "What separates the functions' arguments in a job of several", ',')
    .option('--args-stdin', 'Read further arguments from standard input, one a line')
    .option('-d, --doc', 'Describe functions: [target] [function]')
    .option('-s, --static', 'Print all returns as one value, at the end')
    .option('-v, --verbose', "Print the job's id as a heading")
    .option('--show-jid', "Print the job's id")
    .option('--summary', 'Print counts of the minions at the end')
    .option('--show-timeout', 'Name the minions that did not return, as is the default')
    .option('--hide-timeout', 'Leave those out, and do not fail for them')
    .option('-p, --progress', 'Show progress on standard error, even when that is no terminal');
  addSpelling(command, '--batch-size <size>', 'batch');
  addSpelling(command, '--documentation', 'doc');
  addRolloutHelp(command);
  return addNoParseFlag(addOutputFlags(addLoginFlags(command)));
}

export function rolloutOptionsOf(flags: SaltFlags): RolloutOptions & Pick<JobRequest, 'timeoutSeconds'> {
  const { batch, batchSafeLimit, batchSafeSize, batchPer, failhard, maxFailures, subset } = flags;
  return {
    ...{ batch, batchSafeLimit, batchSafeSize, batchPer, failhard, maxFailures, subset },
    timeoutSeconds: flags.timeout,
    batchWaitSeconds: flags.batchWait,
    healthCheck: flags.healthCheck === undefined ? undefined : parseCall(flags.healthCheck),
    healthTimeoutSeconds: flags.healthTimeout,
    soakSeconds: flags.soak,
    queueOfflineSeconds: flags.queueOffline,
    undoOnFailure: flags.undoOnFailure,
    undoIfCutOffSeconds: flags.undoIfCutOff,
    drain: flags.drain,
    restore: flags.restore,
  };
}
