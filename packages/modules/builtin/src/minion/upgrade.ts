import { basename, dirname, join } from 'node:path';
import { loadMinionConfig, SALTERN_VERSION, signedInDaemonOf } from '@saltern/config';
import { type Context, isFile, openSource, queryOrFail, runOrFail } from '@saltern/kit';
import { quoteShellWord } from '@saltern/text';
import { messageOf, UserError } from '@saltern/values';
import { debianOrder } from '../pkg/version-order.ts';
import { becomesTrue, runningDaemon } from './daemon.ts';
import { formatOf, type PackageFormat } from './package-formats.ts';
import { type Supervisor, salternIn, supervisorOf } from './supervisor.ts';
import { finishEarlierUpgrade, finishOr, forgetUnfinished, isUnfinished, noteUnfinished } from './unfinished.ts';

// The new files are put in place by hand, and the package manager hears of them only once they have signed in. So going
// back needs no old package, and leaves the manager's records true.
// This runs in the old release. It relies on the next one's `node/bin/node`, `dist/bin/saltern`, `sock_dir/signed-in` and
// `SALTERN_NO_RESTART`, and on its storing nothing that the old one cannot read until it has signed in.

interface UpgradeRequest {
  readonly source: readonly string[];
  readonly source_hash?: string;
  readonly saltenv?: string;
  readonly timeout: number;
  readonly downgrade: boolean;
  readonly test: boolean;
}

interface Upgrade {
  readonly context: Context;
  readonly request: UpgradeRequest;
  readonly root: string;
  /** Beside the installation, where files can be run and renamed. */
  readonly work: string;
  /** `work` has the old version, which could not be put back. */
  holdsOnlyCopy?: boolean;
  readonly format: PackageFormat;
  readonly supervisor: Supervisor;
}

interface Candidate {
  readonly file: string;
  readonly root: string;
  readonly version: string;
  /** Its copy of the unit that the daemon runs under, if it has one. */
  readonly unitFile?: string;
}

const OWN_ENTRIES = ['CONTENTS.txt', 'LICENSE', 'bin', 'dist', 'node', 'node_modules', 'package.json'];
/** What dpkg and rpm call a file while they replace it. */
const UNDER_WAY = /(\.dpkg-(new|tmp)|;[\da-f]{8})$/;

/** A trial disturbs nothing, and runs without code caches. So it gets its time even where the restart is given little. */
const trialMs = ({ timeout }: UpgradeRequest): number => Math.max(timeout, 60) * 1000;

function rootOfInstallation({ host }: Context): string {
  const root = join(host.files.realPath(host.process.program), '../../..');
  if (!isFile(host.files, salternIn(root)[0])) {
    throw new UserError('This minion was not installed from a package or a tarball', {
      hint: 'Upgrade it with npm, and then run minion.restart.',
    });
  }
  const foreign = host.files.list(root).filter((name) => !OWN_ENTRIES.includes(name.replace(UNDER_WAY, '')));
  if (foreign.length === 0) return root;
  throw new UserError(`An upgrade replaces all of ${root}, which also holds ${foreign.sort().join(', ')}`, {
    hint: 'Nothing was changed. Give Saltern a folder of its own.',
  });
}

async function unpack({ context, request, root, work, format, supervisor }: Upgrade): Promise<Candidate> {
  const { files, commands } = context.host;
  const source = request.source.find((url) => format.fits(basename(url.replace(/[?#].*/, ''))));
  if (!source)
    throw new UserError(
      `This minion needs a ${format.suffix} for ${context.host.process.architecture}, and none was given`,
    );
  const { localPath } = await (await openSource(context, { ...request, source }, basename(source))).fetch();
  // What is installed in the end must be what was tried.
  const [file, into] = [join(work, `package${format.suffix}`), join(work, 'unpacked')];
  context.host.storage.copyIn(file, localPath);
  files.makeDirectory(into);
  const unpacked = await format.unpack(file, into);
  const failure = 'The new version does not run on this host';
  const timeoutMs = trialMs(request);
  if (!salternIn(unpacked).every((path) => isFile(files, path)))
    throw new UserError('The package does not hold Saltern');
  const said = await queryOrFail(commands, [...salternIn(unpacked), '--version'], { failure, timeoutMs });
  const version = /^saltern (\S+)/.exec(said)?.[1];
  if (!version) throw new UserError(`${failure}: it does not tell its version`);
  const { unitFile } = supervisor;
  const units =
    unitFile && unpacked === join(into, root) && /^(\/usr)?\/lib\//.test(unitFile) ? ['lib', 'usr/lib'] : [];
  const places = units.map((folder) => join(into, folder, 'systemd/system', basename(unitFile ?? '')));
  return { file, root: unpacked, version, unitFile: places.find((path) => isFile(files, path)) };
}

/** Beside the running daemon, which most faults so never disturb. */
async function trySigningIn({ context, request }: Upgrade, { root, version }: Candidate): Promise<void> {
  const argv = [
    ...salternIn(root),
    'call',
    '--config-dir',
    context.settings.config_dir,
    '--no-return-event',
    'test.ping',
  ];
  const failure = `Version ${version} cannot sign in with this minion's config, so nothing was changed`;
  await queryOrFail(context.host.commands, argv, { failure, timeoutMs: trialMs(request) });
}

/** In shell, since systemd runs it if the job is killed or the host restarts. It may be run at any point, and twice. */
function wayBack({ root, work, supervisor }: Upgrade): string {
  const paths = { root, work, unit: supervisor.unitFile ?? '' };
  return [
    Object.entries(paths)
      .map(([name, path]) => `${name}=${quoteShellWord(path)}`)
      .join(' '),
    'if [ -d "$work/previous" ]; then',
    '  [ ! -e "$root" ] || mv -T "$root" "$work/failed" || exit',
    '  mv -T "$work/previous" "$root" || exit',
    'fi',
    '[ -e "$root" ] || mv -T "$work/moving" "$root" || exit',
    '[ ! -e "$work/previous.service" ] || mv -T "$work/previous.service" "$unit" || exit',
    'rm -rf "$work/failed" "$work/unpacked"',
  ].join('\n');
}

async function putInPlace({ context, root, work, supervisor }: Upgrade, candidate: Candidate): Promise<void> {
  const { files, commands, storage } = context.host;
  if (candidate.unitFile && supervisor.unitFile) {
    // The way back must not find a copy that a full disk has cut short.
    const keep = 'cp -a "$1" "$2.part" && sync -f "$2.part" && mv -T "$2.part" "$2"';
    await runOrFail(commands, ['sh', '-c', keep, 'keep', supervisor.unitFile, join(work, 'previous.service')]);
    files.write(supervisor.unitFile, storage.read(candidate.unitFile) as Buffer);
  }
  // On an overlay `mv` copies, so the old version gets the name that the way back looks for only once it is whole.
  const script = 'sync -f "$1" && mv -T "$2" "$3/moving" && mv -T "$3/moving" "$3/previous" && mv -T "$1" "$2"';
  await runOrFail(commands, ['sh', '-c', script, 'swap', candidate.root, root, work]);
  if (commands.which('restorecon')) await commands.run(['restorecon', '-R', root]);
}

/** Whether a daemon that had not signed in before `restart` has done so in time. */
async function signsInAfter({ context, request }: Upgrade, restart: () => Promise<void>): Promise<boolean> {
  const before = signedInDaemonOf(context.settings);
  await restart();
  return becomesTrue(() => ![undefined, before].includes(signedInDaemonOf(context.settings)), request.timeout);
}

async function switchTo(upgrade: Upgrade, candidate: Candidate): Promise<void> {
  const { context, request, work, format, supervisor } = upgrade;
  const script = wayBack(upgrade);
  const takeOver = await supervisor.runInOurPlace(finishOr(script, work));
  let hasSignedIn = false;
  try {
    await putInPlace(upgrade, candidate);
    hasSignedIn = await signsInAfter(upgrade, supervisor.restart);
    if (!hasSignedIn) {
      const cause = `Version ${candidate.version} did not sign in within ${request.timeout} seconds`;
      throw new UserError([`${cause}.`, ...(await supervisor.complaints())].join('\n'));
    }
    if (format.registerAgain) noteUnfinished(context, upgrade, candidate, format.registerAgain(candidate.file));
    await format.register?.(candidate.file);
  } catch (error) {
    forgetUnfinished(context, work);
    const cause = hasSignedIn ? `The package manager did not take the package: ${messageOf(error)}` : messageOf(error);
    const failure = `${cause}\nThe minion could not go back to version ${SALTERN_VERSION}, which is kept in ${work}`;
    upgrade.holdsOnlyCopy = true;
    await runOrFail(context.host.commands, ['sh', '-c', script], { failure });
    upgrade.holdsOnlyCopy = false;
    await takeOver();
    await signsInAfter(upgrade, supervisor.restartByForce);
    throw new UserError(`${cause}\nThe minion has gone back to version ${SALTERN_VERSION}.`);
  }
  await takeOver();
  forgetUnfinished(context, work);
  await supervisor.restartOthers();
}

async function carryOut(upgrade: Upgrade) {
  const { request } = upgrade;
  const candidate = await unpack(upgrade);
  const [old, next] = [SALTERN_VERSION, candidate.version];
  if (next === old) return { old, new: next, comment: 'It has this version already.' };
  // As the packages spell it: 1.0.0-rc.1 comes before 1.0.0.
  const isLower = debianOrder.compare(next.replaceAll('-', '~'), old.replaceAll('-', '~')) < 0;
  if (isLower && !request.downgrade)
    throw new UserError(`Version ${next} is lower than the installed ${old}`, { hint: 'downgrade=True accepts that.' });
  await upgrade.format.check?.(candidate.file);
  await trySigningIn(upgrade, candidate);
  if (request.test) return { old, new: next, comment: 'It would be installed.' };
  await switchTo(upgrade, candidate);
  return { old, new: next, comment: 'It is installed, and has signed in.' };
}

export async function upgrade(request: UpgradeRequest, context: Context) {
  const { settings, host } = context;
  const root = rootOfInstallation(context);
  const pid = runningDaemon(settings);
  if (pid === 1) throw new UserError("The daemon is this container's first process", { hint: 'Replace its image.' });
  // The old version has to be able to start again, too.
  await loadMinionConfig({ configDir: settings.config_dir });
  const work = join(dirname(root), `.${basename(root)}-upgrade`);
  const lock = await host.storage.tryLock(join(work, 'lock'));
  if ('holder' in lock) throw new UserError(`Another upgrade is under way, as PID ${lock.holder.pid}`);
  let underWay: Upgrade | undefined;
  const clear = (): void => {
    if (underWay?.holdsOnlyCopy || isUnfinished(context, work) || !host.files.status(root)) return;
    for (const name of host.files.list(work)) if (name !== 'lock') host.files.remove(join(work, name));
  };
  try {
    await finishEarlierUpgrade(context, work, request.test);
    clear();
    const [format, supervisor] = [await formatOf(context, root), await supervisorOf(context, pid, root)];
    underWay = { context, request, root, work, format, supervisor };
    return await carryOut(underWay);
  } finally {
    clear();
    lock.release();
    if (host.files.list(work).length === 1) host.files.remove(work);
  }
}
