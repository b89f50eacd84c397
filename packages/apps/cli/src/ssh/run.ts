import { currentUser, type JobRequest } from '@saltern/client';
import { parseFunctionArguments } from '@saltern/jobs';
import { loadSshCaller, type RosterHost } from '@saltern/ssh';
import { mapping } from '@saltern/values';
import { Option } from 'commander';
import { parseCommand } from '../flags/command.ts';
import { targetingOf } from '../flags/target.ts';
import { rolloutOptionsOf } from '../salt/flags.ts';
import { followJob } from '../salt/follow.ts';
import { IGNORED, type SshFlags, sshCommand } from './flags.ts';
import { openRoster } from './reach.ts';

/** As Salt's. */
const SOME_FAILED_STATUS = 20;

function subsetOf(hosts: readonly RosterHost[], count = hosts.length): RosterHost[] {
  const drawn = hosts.map((host) => [Math.random(), host] as const).sort(([one], [other]) => one - other);
  const picked = new Set(drawn.slice(0, count).map(([, host]) => host));
  return hosts.filter((host) => picked.has(host));
}

export async function run(argv: string[]): Promise<number> {
  const command = sshCommand();
  const { flags, operands } = parseCommand<SshFlags>(command, argv);
  const [target = '*', fun, ...words] = operands;
  if (fun === undefined && !flags.hosts && !flags.previewTarget)
    command.error("error: name a target and a function, as in: salt-ssh '*' test.ping");
  if (flags.subset !== undefined && flags.subset < 1) command.error('error: --subset must be at least 1');
  const { settings, log, printer, roster, openHosts, reportNoHost } = await openRoster('salt-ssh', flags);
  for (const option of IGNORED.map((ignored) => new Option(ignored)))
    if (command.getOptionValue(option.attributeName())) log.warn(`Saltern does not act on ${option.long}`);
  if (flags.rawShell && flags.sudo) log.warn('--sudo has no effect with -r. Write sudo in the command');

  const targeting = targetingOf(flags, target);
  const matched = await roster.selectTyped(targeting);
  if (fun === undefined || flags.hosts || flags.previewTarget) {
    const addresses = new Map(matched.map(({ id, host }) => [id, host]));
    printer.print(flags.hosts ? new Map([[roster.files.join(', '), addresses]]) : [...addresses.keys()]);
    return 0;
  }
  if (matched.length === 0) return reportNoHost();
  if (
    flags.batch === undefined &&
    flags.batchPer === undefined &&
    flags.batchSafeLimit === undefined &&
    !settings.batch_safe_limit
  ) {
    if (flags.failhard) log.warn('--failhard has no effect without -b');
    if (flags.batchWait !== undefined) log.warn('--batch-wait has no effect without -b');
  }

  const { RAW_FUNCTION, rollOut } = await loadSshCaller();
  const call = flags.rawShell
    ? { fun: RAW_FUNCTION, args: [[fun, ...words].join(' ')], kwargs: mapping() }
    : { fun, ...parseFunctionArguments(fun, words, flags.noParse) };
  const job: JobRequest = {
    ...targeting,
    ...rolloutOptionsOf(flags),
    calls: [call],
    compound: false,
    user: currentUser(),
  };
  const display = { summary: settings.cli_summary, showJid: settings.show_jid, ...flags, hasNoMaster: true } as const;
  const hosts = openHosts();
  try {
    const status = await followJob(
      { follow: () => rollOut(hosts, subsetOf(matched, flags.subset), job) },
      job,
      printer,
      display,
    );
    return status === 0 ? 0 : SOME_FAILED_STATUS;
  } finally {
    await hosts.close();
  }
}
