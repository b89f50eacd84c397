import { existsSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { externalSources } from '@saltern/pillar';
import { jinjaSettings } from '@saltern/template';
import { backendsAmong, type FileTree, openPillarRoots, openRoots, parseSaltUrl } from '@saltern/tree';
import { isMapping, type LooseRecord, type Mapping, str, UserError } from '@saltern/values';
import { checkTreeSettings, type ReadConfig, readConfig, rolesIn } from './configs.ts';
import { checkDaemonExtensions } from './daemon-extensions.ts';
import { checkFileRoots } from './file-roots.ts';
import { type Finding, Findings } from './findings.ts';
import { KnownGrains } from './grains.ts';
import { KnownModules } from './known-modules.ts';
import { Lender } from './lender.ts';
import { checkOwnCode } from './own-code.ts';
import { checkPeriodicSection, PERIODIC_KEYS } from './periodic-sections.ts';
import { checkPillar } from './pillar-files.ts';
import { checkReactions } from './reactor-files.ts';
import { readSource, SourceTree } from './source-tree.ts';
import { Templates } from './templates.ts';
import type { Tools } from './tools.ts';

export interface CheckOptions {
  /** The folder with the `master` or `minion` config. Without one, only the roots below are read. */
  readonly configDir?: string;
  /** In place of the config's, as the environment `base`. */
  readonly fileRoots?: readonly string[];
  readonly pillarRoots?: readonly string[];
  /** In place of the setting `borrow_from`. */
  readonly borrowFrom?: string;
}

/** A folder that holds no config, so that every setting has its default. */
const NO_CONFIG = '/nonexistent';

function overridesOf({ configDir, fileRoots, pillarRoots, borrowFrom }: CheckOptions): LooseRecord {
  const rootsOf = (folders: readonly string[] | undefined) => {
    const missing = folders?.find((folder) => !existsSync(folder));
    if (missing !== undefined) throw new UserError(`There is no folder ${missing}`);
    return folders || configDir === undefined ? { base: (folders ?? []).map((folder) => resolve(folder)) } : undefined;
  };
  return {
    file_roots: rootsOf(fileRoots),
    pillar_roots: rootsOf(pillarRoots),
    borrow_from: borrowFrom && resolve(borrowFrom),
  };
}

async function checkReactor(
  { config: { settings }, placeOf }: ReadConfig,
  templates: Templates,
  tools: Tools,
): Promise<void> {
  for (const file of 'reactor' in settings ? settings.reactor.flatMap(({ files }) => files) : []) {
    const url = parseSaltUrl(file);
    if (/[*?[]/.test(url?.path ?? file)) continue;
    const own = !url && existsSync(file) ? { saltenv: 'base', path: file, file, text: readSource(file) } : undefined;
    const source = url ? await templates.tree.read(url.saltenv ?? 'base', url.path) : own;
    const missing = {
      kind: 'source',
      place: placeOf('reactor'),
      subject: file,
      message: `There is no reactor file ${file}`,
    } as const;
    if (source) await checkReactions(await templates.outline(source), tools.knownModules);
    else if (url) templates.tree.reportMissing(missing);
    else tools.findings.add('error', missing);
  }
}

function saltclassFolders({ config: { settings } }: ReadConfig): string[] {
  return externalSources(settings)
    .filter(({ kind }) => kind === 'saltclass')
    .map(({ options }) =>
      str(
        [options]
          .flat()
          .filter(isMapping)
          .find((item) => item.has('path'))
          ?.get('path') ?? '/srv/saltclass',
      ),
    );
}

const isMasterless = ({ config: { settings } }: ReadConfig): boolean =>
  'file_client' in settings && settings.file_client === 'local';

/** `owner` is the config whose roots these are: the master's, or that of a minion without one. */
async function checkTrees(owner: ReadConfig, all: readonly ReadConfig[], findings: Findings): Promise<void> {
  const { settings } = owner.config;
  const hasGitfs = backendsAmong(settings.fileserver_backend).includes('gitfs') && settings.gitfs_remotes.length > 0;
  const [lender, grains] = [new Lender(settings, findings), new KnownGrains(findings)];
  const knownModules = new KnownModules(findings, lender, { isPartial: hasGitfs, isMasterless: isMasterless(owner) });
  const tools = { findings, settings, knownModules, lender, grains };
  for (const { config } of [owner, ...all]) grains.addOwn(str(config.opts.get('grains') ?? ''));
  if (hasGitfs || externalSources(settings).some(({ kind }) => kind === 'git')) {
    const subject = hasGitfs ? 'gitfs_remotes' : 'ext_pillar';
    const message = 'The trees in git are not read';
    findings.add('undecided', { kind: 'setting', place: owner.placeOf(subject), subject, message });
  }
  const jinjaOptions = { sls: jinjaSettings(settings, 'jinja_sls_env'), others: jinjaSettings(settings, 'jinja_env') };
  const templatesOf = (files: FileTree, isPartial = false): Templates =>
    new Templates(new SourceTree(files, findings, isPartial, jinjaOptions), tools);
  const states = templatesOf(openRoots(settings.file_roots, settings), hasGitfs);
  const pillar = templatesOf(openPillarRoots(settings));
  const { nodegroups } = settings;
  const topPath = settings.state_top.replace(/^salt:\/\//, '');
  const realFolders = (roots: ReadonlyMap<string, readonly string[]>): string[] =>
    [...roots.values()].flat().flatMap((folder) => (existsSync(folder) ? `${realpathSync(folder)}/` : []));
  const stateFolders = realFolders(settings.file_roots);
  const pillarFolders = realFolders(settings.pillar_roots).filter(
    (folder) => !stateFolders.some((own) => own.startsWith(folder)),
  );
  const isPillar = (file: string): boolean => pillarFolders.some((folder) => file.startsWith(folder));

  await checkOwnCode(states.tree, settings, tools);
  await checkTreeSettings(owner, tools);
  await checkFileRoots(states, { topPath, nodegroups, isPillar }, tools);
  await states.tree.reportLinksOut(settings.file_roots);
  await pillar.tree.reportLinksOut(settings.pillar_roots);
  await checkPillar(pillar, nodegroups, topPath, tools);
  for (const folder of saltclassFolders(owner)) {
    const classes = templatesOf(openRoots(new Map([['base', [folder]]]), settings));
    for await (const source of classes.tree.sources((path) => /\.ya?ml$/.test(path)))
      await classes.checkPossibleTemplate(source);
  }
  await checkReactor(owner, states, tools);
  for (const read of all) {
    const { role, config, placeOf } = read;
    checkDaemonExtensions(read, tools);
    for (const key of PERIODIC_KEYS.filter((name) => name in config.settings)) {
      const entries = config.opts.get(key) as Mapping;
      await checkPeriodicSection(
        { key, entries, isOnMaster: role === 'master', isWhole: true, placeOf: (name) => placeOf(key, name) },
        tools,
      );
    }
  }
}

/**
 * Reads a Salt config and its trees, and says what Saltern would not run, or would run differently. It writes nothing,
 * renders no template and loads none of the user's code. Throws a `UserError` if there is nothing to check.
 */
export async function checkSetup(options: CheckOptions): Promise<Finding[]> {
  const findings = new Findings();
  const configDir = resolve(options.configDir ?? NO_CONFIG);
  const roles = options.configDir === undefined ? (['master'] as const) : rolesIn(configDir);
  if (roles.length === 0)
    throw new UserError(`There is no master or minion config in ${configDir}`, {
      hint: 'Name its folder with -c, or a tree with --file-root.',
    });
  const overrides = overridesOf(options);
  const configs = await Promise.all(roles.map((role) => readConfig(role, configDir, overrides, findings)));
  const all = configs.filter((read) => read !== undefined);
  for (const read of all) {
    const { settings } = read.config;
    if (isMasterless(read) && 'beacons' in settings && settings.schedule.size + settings.beacons.size > 0) {
      const message = "Saltern's daemon needs a master, so without one no schedule or beacon runs";
      findings.add('warning', { kind: 'setting', place: read.placeOf('file_client'), subject: 'file_client', message });
    }
    if (read === configs[0] || isMasterless(read)) await checkTrees(read, read === configs[0] ? all : [], findings);
  }
  return findings.sorted();
}
