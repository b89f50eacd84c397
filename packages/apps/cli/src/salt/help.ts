import type { Command } from 'commander';
import { addHelpSection } from '../flags/help.ts';

/** What the flags of a rollout have no room for. */
export function addRolloutHelp(command: Command): void {
  addHelpSection(command, 'Times', 'A time is in seconds, or has a unit: 90s, 5m, 1h, 2d. It can be at most 14 days.');
  addHelpSection(
    command,
    'Health checks',
    'A check passes if its function succeeds and its value reports no failure. A command is judged by its ' +
      'exit status alone, and cannot run in the background. These values fail a check:',
  );
  addHelpSection(command, 'Failing values', {
    False: "Also in a list or mapping of flags, as from service.status 'nginx*'",
    nothing: 'None, or an empty text, list or mapping, as from ps.pgrep',
    'an error':
      'A mapping with an error or an HTTP status of 400 or more, as from http.query, or a text that begins ' +
      'with the word error',
    'a retcode': 'Any but 0, as from file.grep',
    'a verdict': 'False under result, success, res, status, ok or healthy, as from network.connect',
    'a state': 'One whose result is not True, as from state.apply test=True',
  });
  addHelpSection(
    command,
    'Draining',
    'The target of --drain and --restore is a compound one. Each job runs once, also across a restart of ' +
      'the master, and must succeed on every minion that it matches. It is judged like a health check, but ' +
      'may return nothing. You need the right to run both jobs, which is checked again as each starts. A ' +
      'state run with test=True drains nothing.\n\n' +
      'A minion whose drain fails does not start, and is restored if some balancers had drained it. One ' +
      'that has not started when the rollout pauses or stops is restored too. Without a health check, a ' +
      'minion is restored if its job succeeded or ran no state.\n\n' +
      'A minion chooses its own id. So {id} may hold only letters, digits and _.@:- and must not start with ' +
      'one of .@:- or the drain fails. The functions of file, grains, event and test take any id.',
  );
  addHelpSection(
    command,
    'Undoing',
    'Both --undo- flags need a job of one function that runs states, and your right to run state.undo. ' +
      'They do nothing with test=True. A state fails rather than make a change that the journal cannot ' +
      'keep. A Salt minion, one of release 0.1 and one with undo_max_runs: 0 fail without running anything.\n\n' +
      'With --undo-on-failure the last minion to start is undone first, in the last of the batch sizes. ' +
      'Each is drained, undone, checked and restored. batch.stop sets this off too. A minion that is not ' +
      'connected does so only through --max-failures.\n\n' +
      "With --undo-if-cut-off the minion's return waits until it has signed in or undone the run. The " +
      'minion carries this out after a restart of its daemon too, and after a reboot the time starts again. ' +
      'A run that leaves no daemon running is not undone until one starts. The minion keeps its slot, and ' +
      'is silent once it has been away for that time and reboot_timeout.',
  );
  addHelpSection(
    command,
    'Limits',
    'A return can hold 32 MiB. A larger state report keeps every result, and loses the middle of its ' +
      "longest texts. Any other larger return is replaced by a failure that says why. A job's arguments can " +
      'hold 16 MiB, and large ones narrow the window so that at most 256 MiB are under way. A master has at ' +
      'most 10,000 jobs under way, and a minion queues as many.',
  );
  addHelpSection(command, 'Exit status', {
    '0': 'Every minion returned with success. --hide-timeout excuses those that are silent or not connected',
    '1': 'A minion failed or did not return. In batches, the status is the highest of any minion',
    '2': 'The target matched no minion, also with --async, or a flag was wrong',
    '130': 'Ctrl-C detached from the job, which goes on',
  });
}
