import { existsSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { loadMasterConfig, sdbUrisIn } from '@saltern/config';
import { loadSshCaller } from '@saltern/ssh';
import { mapping, UserError } from '@saltern/values';
import { configSource, openLog } from '../flags/command.ts';
import { createPrinter } from '../output/printer.ts';
import { writeError } from '../output/streams.ts';
import { ownCommand } from '../own-command.ts';
import { wholeConfig } from '../whole-config.ts';
import { type ReachFlags, reachOverrides } from './flags.ts';

const NO_MATCH_STATUS = 2;
const INTERRUPTED_STATUS = 130;

/** With no output of its own, readline shows nothing of what is typed. */
async function askPassword(): Promise<string> {
  const lines = createInterface({ input: process.stdin, terminal: process.stdin.isTTY === true });
  lines.on('SIGINT', () => lines.close());
  writeError('Password: ');
  const { value, done } = await lines[Symbol.asyncIterator]().next();
  writeError('\n');
  lines.close();
  if (done) throw new UserError('No password was given');
  return value;
}

/** What `salt-ssh` and `saltern enroll` begin with. */
export async function openRoster(name: string, flags: ReachFlags) {
  // Takes the passwords out of what `ps` shows.
  if (flags.passwd !== undefined || flags.privPasswd !== undefined) process.title = name;
  // With the defaults, a target would be taken for a host's name, and get the states of /srv/salt.
  if (flags.configDir !== undefined && !existsSync(flags.configDir))
    throw new UserError(`The config folder ${flags.configDir} does not exist`);
  const passwd = flags.askpass ? await askPassword() : flags.passwd;
  const source = configSource(flags, reachOverrides({ ...flags, passwd }));
  const plain = loadMasterConfig(source);
  const { settings } = plain;
  // The master's other secrets need not be at hand.
  const needsSdb = [...plain.given].some(
    ([key, value]) => /^(ssh_|roster)/.test(String(key)) && sdbUrisIn(value).length > 0,
  );
  const config = needsSdb ? await wholeConfig(loadMasterConfig, source) : plain;
  const log = openLog(config, flags.logFile ?? settings.ssh_log_file, 'info');
  // A master warns of its own config, but there may be none, and no daemon reads a Saltfile or acts on these.
  for (const warning of config.warnings)
    if (
      /'(ssh_|roster|thin_|min_extra|enable_ssh)|is not a setting/.test(warning) ||
      (flags.further && warning.startsWith(flags.further.file))
    )
      log.warn(warning);
  const printer = await createPrinter(config.settings, log);
  const { Hosts, Roster } = await loadSshCaller();
  const roster = await Roster.read(config, log);

  function openHosts() {
    // Its ssh processes are in sessions of their own, and are ended at the exit.
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const)
      process.once(signal, () => {
        writeError('\nInterrupted. No further host is started; those that have begun go on alone.\n');
        process.exit(INTERRUPTED_STATUS);
      });
    const { keyDeploy: deploysKey, randThinDir: hasRandomFolder } = flags;
    // As in Salt, a master's own `saltenv` is not its hosts'.
    const minionSettings = mapping({ test: settings.test || undefined, saltenv: flags.further?.values.get('saltenv') });
    const workerCommand = ownCommand('render-worker');
    return new Hosts({ config, log, roster, workerCommand, deploysKey, hasRandomFolder, minionSettings });
  }
  function reportNoHost(): number {
    writeError(`No matching targets found in roster: ${roster.files.join(', ')}\n`);
    return NO_MATCH_STATUS;
  }
  return { settings: config.settings, log, printer, roster, openHosts, reportNoHost };
}
